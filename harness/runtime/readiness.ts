// Whether a program is there to be run, found out without getting it.
import { imageOf } from './containers/layout.ts';
import { installed, NO_MICROMAMBA } from './native/install.ts';
import { findMicromamba, findTool, GO, JAVA, MAVEN } from './native/tools.ts';
import type { RuntimeKind } from './runtime.ts';
import type { Program } from './service.ts';

export interface Standing {
  /** `later`: the first run that needs it gets it. */
  state: 'ready' | 'later' | 'missing';
  detail: string;
}

export async function standingOf(program: Program, runtime: RuntimeKind): Promise<Standing> {
  if (runtime === 'native') return nativeStanding(program);
  const image = imageOf(program);
  const engine = await (await import('./containers/engine.ts')).Engine.connect();
  return (await engine.hasImage(image))
    ? { state: 'ready', detail: image }
    : { state: 'later', detail: `pulls ${image}` };
}

async function nativeStanding(program: Program): Promise<Standing> {
  const folder = installed(program);
  if (folder) return { state: 'ready', detail: folder };
  const tools = 'conda' in program.recipe ? [] : 'go' in program.recipe ? [GO] : [JAVA, MAVEN];
  const own = await Promise.all(tools.map(findTool));
  if (own.length > 0 && own.every(Boolean)) return { state: 'later', detail: `installed with ${own.join(' and ')}` };
  const micromamba = findMicromamba();
  return micromamba
    ? { state: 'later', detail: `installed with ${micromamba}` }
    : { state: 'missing', detail: NO_MICROMAMBA };
}
