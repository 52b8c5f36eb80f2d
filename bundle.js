// The second half of the build: packs the command line into a few files. Node.js takes longer to find and link the
// hundreds of modules, its libraries' above all, than a short run takes.
import { appendFileSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { build } from 'esbuild';

const FOLDER = 'dist/bundle';

rmSync(FOLDER, { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: {
    'harness/cli/main': 'harness/cli/main.ts',
    // Programs of their own, which are looked for beside the code that starts them.
    'bundle/reaper': 'harness/runtime/reaper.js',
    'bundle/keeper': 'harness/runtime/sandbox/keeper.js',
  },
  outdir: 'dist',
  chunkNames: 'bundle/[name]-[hash]',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  minifyWhitespace: true,
  // These load native or optional modules of their own.
  external: ['testcontainers', 'pg-native', 'ioredis', 'kafkajs', 'smtp-server', 'nodemailer'],
  banner: {
    js: "import { createRequire as requireFor } from 'node:module'; const require = requireFor(import.meta.url);",
  },
  metafile: true,
});

const packages = Object.keys(metafile.inputs).flatMap(
  (path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? [],
);
for (const folder of new Set(packages)) {
  for (const file of readdirSync(folder).filter((name) => /^(licen[cs]e|notice)/i.test(name)))
    appendFileSync(`${FOLDER}/LICENSES.txt`, `# ${folder}\n\n${readFileSync(`${folder}/${file}`, 'utf8')}\n\n`);
}
