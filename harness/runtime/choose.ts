import { engineAnswers } from './containers/probe.ts';
import type { Runtime, RuntimeOptions } from './runtime.ts';

export async function openRuntime(options: RuntimeOptions): Promise<Runtime> {
  const native = async (): Promise<Runtime> => (await import('./native/native.ts')).nativeRuntime(options);
  const containers = async (): Promise<Runtime> =>
    (await import('./containers/containers.ts')).containersRuntime(options);

  const kind = options.runtime === 'auto' ? process.env.ACKPROOF_RUNTIME || 'auto' : options.runtime;
  if (kind === 'native') return native();
  if (kind === 'containers') return containers();
  if (kind !== 'auto') throw new Error(`ACKPROOF_RUNTIME must be auto, containers or native, and is "${kind}"`);
  if (!(await engineAnswers())) return native();
  return containers().catch((error: Error) => {
    options.onProgress?.(`${error.message} Using the native runtime.`);
    return native();
  });
}
