import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

// The package names itself, so this is right from the source, from dist/, and where it is installed.
const require = createRequire(import.meta.url);

export const VERSION = (require('ackproof/package.json') as { version: string }).version;
const ROOT = dirname(require.resolve('ackproof/package.json'));

export const TOUR = join(ROOT, 'scenarios', 'tour');
export const SCHEMA_FILE = join(ROOT, 'dist', 'scenario.schema.json');
export const COMPOSE_FILE = join(ROOT, 'compose', 'compose.yaml');
