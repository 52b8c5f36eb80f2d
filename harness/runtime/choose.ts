import { nativeRuntime } from './native/native.ts';
import type { Runtime, RuntimeOptions } from './runtime.ts';

export function openRuntime(options: RuntimeOptions): Promise<Runtime> {
  const kind = options.runtime === 'auto' ? process.env.ACKPROOF_RUNTIME : options.runtime;
  if (kind === 'containers') return Promise.reject(new Error('There is no containers runtime yet'));
  return Promise.resolve(nativeRuntime(options));
}
