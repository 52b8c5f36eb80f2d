// Stand-ins for the official images, for machines that reach no registry: the natively installed programs, at the paths
// and with the users that the official Dockerfiles give them. `install` gets the programs, and `import` makes the images.
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { program as kafka } from '../harness/brokers/kafka/program.ts';
import { program as nats } from '../harness/brokers/nats/program.ts';
import { program as rabbitmq } from '../harness/brokers/rabbitmq/program.ts';
import { program as redis } from '../harness/brokers/redis/program.ts';
import { postgresService } from '../harness/effects/postgres/service.ts';
import { makeTempFolder } from '../harness/runtime/leftovers.ts';
import { digestOf } from '../harness/runtime/native/cache.ts';
import { install } from '../harness/runtime/native/install.ts';
import { findOnPath } from '../harness/runtime/native/tools.ts';
import { toxiproxyProgram } from '../harness/runtime/toxiproxy-program.ts';

interface Image {
  name: string;
  /** Files and folders of this machine, which keep their paths: conda's programs cannot be moved. */
  contents: string[];
  /** From the official path to one of those. */
  links: Record<string, string>;
  /** An image without a user is `FROM scratch`: it has no shell and no C library either. */
  user?: { name: string; id: number; owns: string };
  /** Dockerfile instructions. */
  changes?: string[];
}

const TOOLS =
  'sh bash env basename cat chmod cut df dirname expr grep id ls mkdir ps readlink rm sed sleep tr uname wget';
const PATH = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';

const TOXIPROXY_CLI = {
  name: 'toxiproxy-cli',
  version: toxiproxyProgram.version,
  recipe: { go: `github.com/Shopify/toxiproxy/v2/cmd/cli@v${toxiproxyProgram.version}` },
  paths: { cli: { native: 'bin/cli' } },
};

async function describeImages(): Promise<Image[]> {
  const programs = [toxiproxyProgram, TOXIPROXY_CLI, nats(), redis(), postgresService.program, rabbitmq(), kafka()];
  const [toxiproxyAt, cliAt, natsAt, redisAt, postgresAt, rabbitmqAt, kafkaAt] = (await Promise.all(
    programs.map((program) => install(program, console.log)),
  )) as [string, string, string, string, string, string, string];
  const javaHome = dirname(dirname(fs.realpathSync(join(kafkaAt, 'bin/java'))));
  const javaSettings = fs.readdirSync('/etc').filter((name) => name.startsWith('java-'));
  return [
    {
      name: toxiproxyProgram.image,
      contents: [toxiproxyAt, cliAt],
      links: { '/toxiproxy': `${toxiproxyAt}/bin/server`, '/toxiproxy-cli': `${cliAt}/bin/cli` },
    },
    {
      name: nats().image,
      contents: [natsAt],
      links: { '/usr/local/bin': `${natsAt}/bin` },
      user: { name: 'nobody', id: 65534, owns: '/var/empty' },
    },
    {
      name: redis().image,
      contents: [redisAt],
      links: { '/usr/local/bin': `${redisAt}/bin` },
      user: { name: 'redis', id: 999, owns: '/data' },
    },
    {
      name: postgresService.program.image,
      contents: [postgresAt],
      links: { '/usr/lib/postgresql/18': postgresAt },
      user: { name: 'postgres', id: 999, owns: '/var/lib/postgresql' },
      changes: ['VOLUME /var/lib/postgresql'],
    },
    {
      name: rabbitmq().image,
      contents: [rabbitmqAt],
      links: { '/opt/erlang': rabbitmqAt, '/opt/rabbitmq': `${rabbitmqAt}/lib/rabbitmq` },
      user: { name: 'rabbitmq', id: 999, owns: '/var/lib/rabbitmq' },
      changes: [
        `ENV PATH=/opt/rabbitmq/sbin:/opt/erlang/bin:${PATH} HOME=/var/lib/rabbitmq LANG=C.UTF-8`,
        'VOLUME /var/lib/rabbitmq',
      ],
    },
    {
      name: kafka().image,
      contents: [`${kafkaAt}/libs`, `${javaHome}/bin`, `${javaHome}/lib`, `${javaHome}/conf`].concat(
        javaSettings.map((name) => `/etc/${name}`),
      ),
      links: { '/opt/kafka/libs': `${kafkaAt}/libs`, '/opt/java/openjdk': javaHome },
      user: { name: 'appuser', id: 1000, owns: '/var/lib/kafka/data' },
      changes: ['USER appuser', 'VOLUME /var/lib/kafka/data'],
    },
    {
      // What the tests build a consumer's image from.
      name: 'node:20-slim',
      contents: [process.execPath],
      links: { '/usr/local/bin/node': process.execPath },
      user: { name: 'node', id: 1000, owns: '/home/node' },
      changes: [`ENV PATH=${PATH}`, 'CMD ["node"]'],
    },
  ];
}

async function importImage(image: Image): Promise<void> {
  const digest = digestOf(JSON.stringify(image) + fs.readFileSync(import.meta.filename, 'utf8'));
  if (shell('docker images --quiet --filter "label=digest=$1" "$2"', digest, image.name)) return;
  console.log(`Making the image ${image.name}`);
  const stage = makeTempFolder();
  const inStage = (path: string): string => {
    fs.mkdirSync(dirname(join(stage.path, path)), { recursive: true });
    return join(stage.path, path);
  };
  fs.chmodSync(stage.path, 0o755);
  if (image.user) addSystem(image.user, image.contents, inStage);
  for (const [path, target] of Object.entries(image.links)) fs.symlinkSync(target, inStage(path));
  image.contents.forEach(inStage);
  const changes = [`LABEL digest=${digest}`, ...(image.changes ?? [])].flatMap((change) => ['--change', change]);
  const list = inStage('/.contents');
  fs.writeFileSync(list, image.contents.map((path) => `.${path}\n`).join(''));
  const archive = 'tar -c --exclude=include --exclude=man --exclude="*.a" -C "$1" . -C / -T "$2"';
  shell(`${archive} | docker import "\${@:4}" - "$3"`, stage.path, list, image.name, ...changes);
  await stage.remove();
}

/** A shell with its usual tools, the system's libraries that they and the contents need, and the user. */
function addSystem(user: NonNullable<Image['user']>, contents: string[], inStage: (path: string) => string): void {
  const tools = TOOLS.split(' ').map((name) => ({ name, path: findOnPath(name, PATH) ?? name }));
  for (const { name, path } of tools) fs.copyFileSync(path, inStage(`/usr/bin/${name}`));
  fs.symlinkSync('usr/bin', inStage('/bin'));
  const binaries = 'find "$@" -type f \\( -name "*.so*" -o -executable -path "*/bin/*" \\) -print0';
  const needed = shell(`${binaries} | xargs -0 ldd 2>/dev/null || true`, ...contents, ...tools.map(({ path }) => path));
  for (const library of new Set(needed.match(/(?<=\s)\/lib(64)?\/\S+(?= \()/g))) {
    fs.copyFileSync(library, inStage(library));
  }
  const { name, id, owns } = user;
  fs.writeFileSync(inStage('/etc/passwd'), `root:x:0:0::/root:/bin/sh\n${name}:x:${id}:${id}::${owns}:/bin/sh\n`);
  fs.writeFileSync(inStage('/etc/group'), `root:x:0:\n${name}:x:${id}:\n`);
  fs.mkdirSync(inStage(owns));
  fs.chownSync(inStage(owns), id, id);
  fs.mkdirSync(inStage('/tmp'));
  fs.chmodSync(inStage('/tmp'), 0o1777);
}

function shell(script: string, ...args: string[]): string {
  return execFileSync('bash', ['-o', 'pipefail', '-c', script, 'bash', ...args], {
    encoding: 'utf8',
    maxBuffer: Infinity,
  });
}

const images = await describeImages();
if (process.argv[2] === 'import') for (const image of images) await importImage(image);
