import { writeFileSync } from 'node:fs';
import { dirname, relative, resolve } from 'node:path';
import { stringify } from 'yaml';
import { BROKERS, type BrokerKind } from '../brokers/registry.ts';
import { InputError } from '../input-error.ts';
import { SCHEMA_FILE } from '../package.ts';
import { unknownWord } from '../scenario/problems.ts';

export interface InitOptions {
  broker: string;
  command: string;
}

function template(file: string, kind: BrokerKind, command: string): string {
  const here = dirname(resolve(file));
  const inline = (text: string): string => stringify(text, { lineWidth: 0, blockQuote: false }).trim();
  const names = [
    '    BROKER_URL: ${broker.url}',
    '    BROKER_SOURCE: ${broker.source}',
    ...(BROKERS[kind].groups ? ['    BROKER_GROUP: ${broker.group}'] : []),
    ...(kind === 'jetstream' ? ['    BROKER_STREAM: ${broker.stream}'] : []),
  ];
  return `# yaml-language-server: $schema=${relative(here, SCHEMA_FILE)}
name: Each payment is recorded once

broker:
  kind: ${kind}
  # source: payments     # if your consumer has a fixed queue, subject or topic. Default: generated${BROKERS[kind].groups ? '\n  # group: billing       # likewise for its group or durable' : ''}
  # declare: false       # if it declares the source itself

messages:
  # What your consumer expects. The id must reach each effect, so that the effect can be counted.
  body: '{"payment_id":"\${message.id}","amount":10}'
  # id: uuid             # or integer, if your column needs it

consumer:
  command: ${inline(command)}
  cwd: ${inline(relative(here, '') || '.')}                 # relative to this file
  # prepare: npm run migrate
  env:
    # On the left, put the names that your consumer reads. It inherits next to nothing from your shell.
${names.join('\n')}
    DATABASE_URL: \${postgres.url}
    # PAYMENTS_API: \${http.url}

effects:
  - name: payment
    postgres:
      setup: create table payments (payment_id text, amount int)   # leave it out if migrations make the table
      query: select payment_id as id from payments                 # one row for each time that it happened
  # - name: charge
  #   http: { method: POST, path: /charges, idempotencyKey: Idempotency-Key }

sweep: all               # or some of: crash, error, stall, terminate, twin
`;
}

export function init(file: string, { broker, command }: InitOptions): number {
  if (!Object.hasOwn(BROKERS, broker)) throw new InputError(unknownWord('broker', broker, Object.keys(BROKERS)));
  try {
    writeFileSync(file, template(file, broker as BrokerKind, command), { flag: 'wx' });
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    throw new InputError(
      code === 'EEXIST' ? `${file} exists already, and was left as it is. Name another file.` : message,
    );
  }
  console.log(`Wrote ${file}. Fill in your consumer's variables and effect, then: ackproof run ${file}`);
  return 0;
}
