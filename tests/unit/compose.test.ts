import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { composeFile } from '../../compose/generate.ts';
import { COMPOSE_FILE } from '../../harness/package.ts';

const committed = readFileSync(COMPOSE_FILE, 'utf8');

test('compose/compose.yaml is what the service descriptions give (`npm run compose` writes it anew)', async () => {
  expect(committed).toBe(await composeFile());
});

test('the lab publishes each port once, and on loopback only', () => {
  const { services } = parse(committed) as { services: Record<string, { ports?: string[] }> };
  const ports = Object.values(services)
    .flatMap((service) => service.ports ?? [])
    .flatMap((mapping) => {
      const [host, range = ''] = mapping.split(':');
      expect(host).toBe('127.0.0.1');
      const [first = 0, last = first] = range.split('-').map(Number);
      return Array.from({ length: last - first + 1 }, (_, index) => first + index);
    });
  expect(ports.length).toBeGreaterThan(100);
  expect(new Set(ports).size).toBe(ports.length);
});
