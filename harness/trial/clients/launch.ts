import type { ImageNetwork, Network } from '../../runtime/network.ts';
import { startTree, type ProcessTree } from '../../runtime/process-tree.ts';
import type { Command } from '../../runtime/service.ts';
import { fillAll, fillCommand, type Values } from '../../scenario/placeholders.ts';

/** What finds a program and its libraries. Addresses and credentials stay out, so that nothing leads to a real system. */
const INHERITED = new RegExp(
  `^(${[
    'PATH|HOME|USER|LOGNAME|SHELL|TMPDIR|TZ|LANG|LANGUAGE|LC_\\w+|XDG_(CACHE|CONFIG|DATA)_HOME|(DY)?LD_LIBRARY_PATH',
    'NODE_PATH|NVM_DIR|VOLTA_HOME|PNPM_HOME|BUN_INSTALL|DENO_DIR',
    'PYTHONPATH|PYTHONHOME|VIRTUAL_ENV|PYENV_(ROOT|VERSION)|CONDA_PREFIX',
    'JAVA_HOME|CLASSPATH|M2_HOME|MAVEN_HOME|GRADLE_(USER_)?HOME|SDKMAN_DIR',
    'GO(ROOT|PATH|BIN|CACHE|MODCACHE|FLAGS|TOOLCHAIN)|CARGO_HOME|RUSTUP_(HOME|TOOLCHAIN)|DOTNET_ROOT',
    'GEM_(HOME|PATH)|RBENV_(ROOT|VERSION)|BUNDLE_PATH|MIX_HOME|ASDF_(DATA_)?DIR|MISE_DATA_DIR',
  ].join('|')})$`,
);

/** Under the scenario's own variables. */
const DEFAULTS = {
  // npm, Prisma and others call home as they start, which would stop the run as a stray connection.
  npm_config_update_notifier: 'false',
  CHECKPOINT_DISABLE: '1',
  DOTNET_CLI_TELEMETRY_OPTOUT: '1',
  DO_NOT_TRACK: '1',
  // What Python has printed into a pipe is otherwise lost with a SIGKILL.
  PYTHONUNBUFFERED: '1',
};

export interface Launch {
  /** Only an image can do without. */
  command?: string;
  cwd: string;
  env: Values;
}

function fill(launch: Launch, values: Values): { script: string; env: Values } {
  const filled = fillCommand(launch.command ?? '', values);
  return { script: filled.command, env: { ...DEFAULTS, ...fillAll(launch.env, values), ...filled.env } };
}

/** A user's command with its placeholders filled in, and the whole environment that it gets. */
export function shellCommand(launch: Launch, values: Values): { command: Command; env: Values } {
  const inherited = Object.entries(process.env).filter(([name]) => INHERITED.test(name));
  const { script, env } = fill(launch, values);
  return { command: ['/bin/sh', '-c', script], env: { ...(Object.fromEntries(inherited) as Values), ...env } };
}

/** Starts it on this machine, or in a container of the network's image. */
export function startClient(
  network: Network | ImageNetwork,
  launch: Launch,
  values: Values,
  onOutput: (line: string) => void,
): ProcessTree {
  if ('start' in network) {
    const { script, env } = fill(launch, values);
    return network.start(script || undefined, env, onOutput);
  }
  const { command, env } = shellCommand(launch, values);
  return startTree(network.enter(command), { cwd: launch.cwd, env, onOutput });
}
