import type { Outgoing } from '../brokers/broker.ts';
import { fill, type Values } from '../scenario/placeholders.ts';
import { LIMITS, type Scenario } from '../scenario/schema.ts';
import { shellCommand } from './clients/launch.ts';
import type { Ids } from './ids.ts';
import { ScenarioMistake } from './mistake.ts';

const DEFAULT_BODY = '{"id":"${message.id}"}';
/** Lets the tap tell whose delivery it is when the body does not have the id as text. */
const ID_HEADER = 'ackproof-id';

export interface Message extends Outgoing {
  id: string;
  seq: number;
  values: Values;
  poison?: true;
  unwanted?: true;
}

async function bodyFrom(scenario: Scenario, command: string, values: Values): Promise<Buffer> {
  const { execa } = await import('execa');
  const { cwd } = scenario.consumer;
  const {
    command: [shell, ...args],
    env,
  } = shellCommand({ command, cwd, env: {} }, values);
  const options = {
    cwd,
    env,
    extendEnv: false,
    stdin: 'ignore',
    encoding: 'buffer',
    stripFinalNewline: false,
  } as const;
  const result = await execa(shell, args, { ...options, reject: false, maxBuffer: LIMITS.bodyBytes, timeout: 60_000 });
  if (result.failed)
    throw new ScenarioMistake(
      `messages.command failed. ${result.shortMessage}\n${Buffer.from(result.stderr).toString()}`,
    );
  return Buffer.from(result.stdout);
}

/** The message at this place in the publish order. */
export async function compose(scenario: Scenario, ids: Ids, names: Values, seq: number): Promise<Message> {
  const { messages } = scenario;
  const own = messages.except[seq] ?? {};
  const id = ids.of(seq);
  const values: Values = { ...names, 'message.id': id, 'message.seq': String(seq), 'message.key': '' };
  const filled = (template: string | undefined): string | undefined => template && fill(template, values);
  const fillEach = <Value>(table: Record<string, Value>): Record<string, Value | string> =>
    Object.fromEntries(
      Object.entries(table).map(([name, value]) => [name, typeof value === 'string' ? fill(value, values) : value]),
    );
  const key = filled(own.key ?? messages.key) ?? (messages.keys ? `key-${((seq - 1) % messages.keys) + 1}` : undefined);
  values['message.key'] = key ?? '';
  const written =
    messages.command && own.body === undefined
      ? await bodyFrom(scenario, messages.command, values)
      : Buffer.from(fill(own.body ?? messages.body ?? DEFAULT_BODY, values));
  const padding = (own.size ?? messages.size ?? 0) - written.length;
  const body = padding > 0 ? Buffer.concat([written, Buffer.alloc(padding, ' ')]) : written;
  const headers = fillEach({ ...messages.headers, ...own.headers });
  if (ids.find(body)[0] !== id) headers[ID_HEADER] = id;
  const [poison, unwanted] = [own.poison || undefined, own.unwanted || undefined];
  const subject = filled(own.subject ?? messages.subject);
  return { id, seq, values, body, key, subject, headers, properties: fillEach(messages.properties), poison, unwanted };
}
