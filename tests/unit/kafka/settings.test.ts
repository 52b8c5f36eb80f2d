import { expect, test } from 'vitest';
import { settings } from '../../../harness/brokers/kafka/settings.ts';

test.each([
  [{ replication: 2 }, 'replication', /as many nodes/],
  [{ nodes: 3, topics: [{ name: 'retry', replication: 4 }] }, 'topics.0.replication', /as many nodes/],
  [{ idempotent: true, acks: 1 }, 'idempotent', /acks: all/],
  [{ user: 'app' }, 'user', /password/],
  [{ user: 'a=b', password: 'x' }, 'user', /letters/],
  [{ server: { 'advertised.listeners': 'PLAINTEXT://db:9092' } }, 'server.advertised.listeners', /by the harness/],
  [{ server: { 'log.dirs': '/home' } }, 'server.log.dirs', /by the harness/],
  [{ version: '3.9.0' }, 'version', /4\.0\.0/],
])('%j is refused', (given, path, message) => {
  const [issue, ...more] = settings.safeParse({ kind: 'kafka', ...given }).error.issues;
  expect([issue.path.join('.'), issue.message, more]).toEqual([path, expect.stringMatching(message), []]);
});
