import type { Sandbox } from '../network.ts';
import { IsolatedSandbox } from './isolated.ts';
import { WatchedSandbox } from './watched.ts';

/** The best sandbox that this system can give. */
export async function openSandbox(): Promise<Sandbox> {
  if (process.platform !== 'linux') return new WatchedSandbox('only Linux has network namespaces');
  try {
    return await IsolatedSandbox.open();
  } catch (error) {
    return new WatchedSandbox((error as Error).message);
  }
}
