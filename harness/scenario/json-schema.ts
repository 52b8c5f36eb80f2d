// Run by the build: writes the JSON Schema that editors use for completion.
import { writeFileSync } from 'node:fs';
import * as z from 'zod';
import { SCHEMA_FILE } from '../package.ts';
import { fileKeys } from './expand.ts';
import { scenarioSchema } from './schema.ts';

const schema = z.toJSONSchema(scenarioSchema.extend(fileKeys).partial(), { io: 'input', target: 'draft-7' });
writeFileSync(SCHEMA_FILE, `${JSON.stringify({ title: 'ackproof scenario', ...schema }, null, 2)}\n`);
