// What must hold between a scenario's keys, beyond the shape of each.
import { statSync } from 'node:fs';
import { needsOf, type FaultSettings } from '../faults/registry.ts';
import type { Path } from './layers.ts';
import {
  CLIENT_PLACEHOLDERS,
  fillAll,
  fillSql,
  MESSAGE_PLACEHOLDERS,
  NAME_PLACEHOLDERS,
  placeholdersIn,
} from './placeholders.ts';
import { unknownWord, type Problem } from './problems.ts';
import type { Settings } from './schema.ts';
import { dependenciesOf, messageCount } from './uses.ts';

export function* textsIn(data: unknown, path: Path = []): Generator<[Path, string]> {
  if (typeof data === 'string') yield [path, data];
  else if (typeof data === 'object' && data !== null) {
    for (const [key, value] of Object.entries(data))
      yield* textsIn(value, [...path, Array.isArray(data) ? Number(key) : key]);
  }
}

export const holdsSql = (path: Path): boolean =>
  /^(effects \d+ postgres (setup|query)|invariants \d+ sql|seed (once|each))$/.test(path.join(' '));

function placeholdersFor([section, key]: Path): string[] | undefined {
  if (section === 'consumer') return key === 'build' ? [] : CLIENT_PLACEHOLDERS;
  if (section === 'producer') return CLIENT_PLACEHOLDERS;
  if (section === 'messages' || (section === 'seed' && key === 'each')) return MESSAGE_PLACEHOLDERS;
  if (section === 'broker') return key === 'source' || key === 'group' ? [] : NAME_PLACEHOLDERS;
  return ['effects', 'seed', 'invariants', 'observe', 'faults'].includes(section as string)
    ? NAME_PLACEHOLDERS
    : undefined;
}

function* placeholderProblems(scenario: Settings): Generator<Problem> {
  for (const [path, text] of textsIn(scenario)) {
    const known = placeholdersFor(path);
    for (const name of known ? placeholdersIn(text) : []) {
      if (name.startsWith('env.')) {
        if (process.env[name.slice('env.'.length)] === undefined) yield { path, says: `\${${name}} is not set` };
      } else if (!known?.includes(name)) {
        const elsewhere = [...CLIENT_PLACEHOLDERS, ...MESSAGE_PLACEHOLDERS].includes(name);
        const says = elsewhere
          ? `\${${name}} cannot be used here`
          : unknownWord('placeholder', name, [...known!, 'env.NAME']);
        yield { path, says };
      } else if (name === 'broker.stream' && scenario.broker.kind !== 'jetstream') {
        yield { path, says: '${broker.stream} is only for jetstream' };
      }
    }
  }
}

/** As far as the values are known by now. */
function* sqlProblems(scenario: Settings): Generator<Problem> {
  const { source = 'x', group = 'x' } = scenario.broker;
  const values = {
    ...Object.fromEntries(MESSAGE_PLACEHOLDERS.map((name) => [name, 'x'])),
    ...fillAll({ 'broker.source': source, 'broker.group': group }, {}),
  };
  for (const [path, text] of textsIn(scenario)) {
    try {
      if (holdsSql(path)) fillSql(text, values);
    } catch (error) {
      yield { path, says: (error as Error).message };
    }
  }
}

function* faultProblems(scenario: Settings, fault: FaultSettings, at: Path): Generator<Problem> {
  const needs = needsOf(fault);
  const triggers = (['before', 'after', 'time'] as const).filter((key) => fault[key] !== undefined);
  if (triggers.length !== 1) yield { path: at, says: 'needs exactly one of before, after and time' };
  if (fault.time !== undefined) {
    if (needs.step) yield { path: [...at, 'time'], says: `${fault.do} strikes at a step: use before or after` };
    for (const key of ['match', 'nth', 'by'] as const) {
      if (fault[key] !== undefined) yield { path: [...at, key], says: 'goes with before or after, not with time' };
    }
  }
  if ((fault.message ?? 0) > messageCount(scenario)) {
    yield { path: [...at, 'message'], says: `only ${messageCount(scenario)} messages are published` };
  }
  if (needs.brokers && !needs.brokers.includes(scenario.broker.kind)) {
    yield { path: [...at, 'do'], says: `${fault.do} is only for ${needs.brokers.join(', ')}` };
  }
  if (needs.memoryLimit && !('memoryLimit' in scenario.broker))
    yield { path: [...at, 'do'], says: `${fault.do} needs broker.memoryLimit` };
  if (fault.by === 'producer' && !scenario.producer.command)
    yield { path: [...at, 'by'], says: 'needs producer.command' };
  const replicas = scenario.faults!.reduce(
    (sum, other) => sum + (needsOf(other).replicas ?? 0),
    scenario.consumer.replicas,
  );
  if (Number(fault.consumer) > replicas)
    yield { path: [...at, 'consumer'], says: `there are only ${replicas} replicas` };
  const { link } = fault;
  if ((link === 'postgres' || link === 'http' || link === 'smtp') && !dependenciesOf(scenario).includes(link)) {
    yield { path: [...at, 'link'], says: `the consumer is not given \${${link}.url}` };
  }
}

export function* ruleProblems(scenario: Settings): Generator<Problem> {
  const unknown = [...placeholderProblems(scenario)];
  yield* unknown.length ? unknown : sqlProblems(scenario);
  if (scenario.faults && scenario.sweep) yield { path: ['sweep'], says: 'use either sweep or faults, not both' };
  if (scenario.sweep?.length === 0)
    yield { path: ['sweep'], says: 'must not be empty. For no faults, write faults: []' };
  for (const [index, fault] of (scenario.faults ?? []).entries())
    yield* faultProblems(scenario, fault, ['faults', index]);
  for (const [index, { name }] of scenario.effects.entries()) {
    if (scenario.effects.findIndex((effect) => effect.name === name) < index) {
      yield { path: ['effects', index, 'name'], says: `another effect is also named "${name}"` };
    }
  }
  const { messages, consumer } = scenario;
  if (!consumer.command && !consumer.image) yield { path: ['consumer'], says: 'needs a command or an image' };
  if (consumer.image && consumer.allow.length > 0)
    yield { path: ['consumer', 'allow'], says: 'works only for a command on this machine, and not for an image' };
  if (messages.body !== undefined && messages.command)
    yield { path: ['messages', 'command'], says: 'use either body or command' };
  if (messages.key !== undefined && messages.keys) yield { path: ['messages', 'keys'], says: 'use either key or keys' };
  for (const seq of Object.keys(messages.except).filter((key) => Number(key) > messageCount(scenario))) {
    yield { path: ['messages', 'except', seq], says: `only ${messageCount(scenario)} messages are published` };
  }
  for (const section of ['consumer', 'producer'] as const) {
    const { cwd } = scenario[section];
    if (cwd && !statSync(cwd, { throwIfNoEntry: false })?.isDirectory())
      yield { path: [section, 'cwd'], says: `${cwd} is not a folder` };
  }
}
