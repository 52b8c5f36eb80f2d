import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { connect } from 'node:net';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { run } from '../../harness/index.ts';
import { ImageNetworks } from '../../harness/runtime/containers/image-network.ts';
import { imageOf } from '../../harness/runtime/containers/layout.ts';
import { makeTempFolder } from '../../harness/runtime/leftovers.ts';
import { toxiproxyProgram } from '../../harness/runtime/toxiproxy-program.ts';
import { docker } from '../support/docker.ts';
import { PATIENTLY } from '../support/processes.ts';

test('a consumer that is an image is tapped, signalled and swept, on Kafka', async () => {
  const { path: folder, remove } = makeTempFolder();
  onTestFinished(remove);
  cpSync(join(import.meta.dirname, '../fixtures/image'), folder, { recursive: true });
  cpSync(dirname(createRequire(import.meta.url).resolve('kafkajs')), join(folder, 'kafkajs'), { recursive: true });
  docker('build', '--quiet', '--tag', 'ackproof-test-consumer', folder);
  onTestFinished(() => void docker('rmi', 'ackproof-test-consumer'));
  vi.stubEnv('ACKPROOF_TEST_SECRET', 'stays outside');

  const out = join(folder, 'out');
  const { scenarios } = await run(join(folder, 'scenario.yaml'), { out });

  expect(scenarios.filter(({ asExpected }) => !asExpected)).toEqual([]);
  expect(scenarios.map(({ verdict }) => verdict)).toEqual(['fail', 'pass', 'pass']);
  // Each SIGTERM reached the program, also through the shell, and the container stayed until it had finished.
  const files = readdirSync(out, { recursive: true, encoding: 'utf8' }).filter((file) => file.endsWith('.jsonl'));
  const events = files.flatMap((file) =>
    readFileSync(join(out, file), 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
  );
  expect(events.filter(({ endedBy, status }) => endedBy === 'fault' && status === 'code 0')).toHaveLength(2);
  expect(docker('ps', '--all', '--quiet', '--filter', 'ancestor=ackproof-test-consumer')).toEqual([]);
});

test("an image's taps take no connection but from its own container", async () => {
  const networks = await ImageNetworks.open();
  onTestFinished(() => networks.dispose());
  const { network } = await networks.borrow(imageOf(toxiproxyProgram));
  const tap = await network.listen(12345);
  onTestFinished(() => void tap.close());
  const { address, port } = tap.address();
  const stranger = connect(port, address).resume();
  await expect.poll(() => stranger.closed, PATIENTLY).toBe(true);
});
