import { once } from 'node:events';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import pg from 'pg';
import postgres from 'postgres';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { PostgresServer } from '../../harness/effects/postgres/server.ts';
import { postgresService } from '../../harness/effects/postgres/service.ts';
import { openRuntime } from '../../harness/runtime/choose.ts';
import { expectSameHoweverSplit, recordingRelay, replay } from '../support/conversation.ts';
import { A, B, expectSurvivesDamage, findIds, NUMBER, refusingRelay, stepsOf, UUID } from '../support/effects.ts';

const GRANTS = 'select id from grants';
let runtime, running, server, template;

beforeAll(async () => {
  runtime = await openRuntime({ runtime: 'auto' });
  [running] = (await runtime.start([postgresService])).services;
  server = new PostgresServer(running);
  template = await server.create(findIds);
  await template.run('create table grants (id text unique)');
});

afterAll(async () => {
  await server?.close();
  await runtime?.dispose();
});

async function start(makeRelay = refusingRelay) {
  const database = await server.create(findIds, template);
  const relay = await makeRelay(running.address('sql'), () => database.converse());
  onTestFinished(async () => {
    relay.close();
    await database.close();
  });
  const url = database.url(relay.address);
  async function connect(options = {}) {
    const client = new pg.Client({ connectionString: url, ...options }).on('error', () => {});
    await client.connect();
    return client;
  }
  const granted = async () => (await database.read(GRANTS)).map(({ id }) => id);
  return { database, relay, url, connect, granted };
}

async function record(work) {
  const started = await start((upstream) => recordingRelay(upstream));
  await work(started);
  const converse = () => started.database.converse();
  const { connections } = started.relay;
  expectSameHoweverSplit(() => converse, connections);
  expectSurvivesDamage(converse, connections[0]);

  // A line for each step: its label, its ids, its marks and the number of its transaction.
  const steps = stepsOf(connections.flatMap((traffic) => replay(converse(), traffic)));
  const transactions = [...new Set([undefined, ...steps.map((step) => step.transaction)])];
  expect(steps.filter((step) => !step.replied)).toEqual([]);
  return steps.map(({ label, ids, facts, commits, transaction, error }) =>
    [
      label,
      ...ids,
      ...Object.keys(facts ?? {}),
      commits && 'commits',
      transaction && `#${transactions.indexOf(transaction)}`,
      error?.slice(0, 5),
    ]
      .filter(Boolean)
      .join(' | '),
  );
}

describe('the steps of real clients', () => {
  it('node-postgres: simple, prepared and binary, and transactions that fail', async () => {
    const steps = await record(async ({ connect }) => {
      const client = await connect();
      const insert = (id) => client.query({ name: 'add', text: 'insert into grants values ($1)', values: [id] });
      await client.query('-- ping');
      await insert(A);
      await client.query('BEGIN');
      await insert(A).catch(() => {});
      await client.query('COMMIT');
      await client.query(`begin; insert into grants values ('${B}')`);
      const bigint = Buffer.alloc(8);
      bigint.writeBigInt64BE(BigInt(NUMBER));
      await client.query('select $1::uuid, $2::int8', [Buffer.from(UUID.replaceAll('-', ''), 'hex'), bigint]);
      await client.query('commit and chain');
      await client.query('select nothing from grants where id = $1', [B]).catch(() => {});
      await client.query('rollback');
      await client.query('delete from grants; select 1/0').catch(() => {});
      await client.end();
    });
    expect(steps).toEqual([
      `insert into grants values ($1) | ${A} | write | commits`,
      'BEGIN | begins | #1',
      `insert into grants values ($1) | ${A} | write | #1 | 23505`,
      'COMMIT | commits | #1 | 25P02',
      `begin; insert into grants values (?) | ${B} | write | #2`,
      `select $1::uuid, $2::int8 | ${UUID} | ${NUMBER} | #2`,
      'commit and chain | commits | #2',
      `select nothing from grants where id = $1 | ${B} | #3 | 42703`,
      'rollback | #3',
      'delete from grants; select ?/? | write | commits | 22012',
    ]);
  });

  it('postgres.js: TLS if offered, a pipeline, a cursor and COPY', async () => {
    const steps = await record(async ({ url }) => {
      const sql = postgres(url, { ssl: 'prefer', max: 1, fetch_types: false });
      const insert = (on, id) => on`insert into grants values (${id})`;
      await insert(sql, A);
      await sql.begin((tx) => [insert(tx, B), insert(tx, A), insert(tx, UUID)]).catch(() => {});
      await pipeline(
        Readable.from([`x ${NUMBER.slice(0, 4)}`, `${NUMBER.slice(4)}\n`]),
        await sql`copy grants from stdin`.writable(),
      );
      await sql`select id from grants`.cursor(1, () => {});
      await insert(sql, B);
      await sql.end();
    });
    expect(steps).toEqual([
      `insert into grants values ($1) | ${A} | write | commits`,
      'begin | begins | #1',
      `insert into grants values ($1) | ${B} | write | #1`,
      `insert into grants values ($1) | ${A} | write | #1 | 23505`,
      `insert into grants values ($1) | ${UUID} | write | #1 | 25P02`,
      'rollback | #1',
      `copy grants from stdin | ${NUMBER} | write | commits`,
      ...Array(3).fill(GRANTS),
      `insert into grants values ($1) | ${B} | write | commits`,
    ]);
  });

  it('forgets a statement that is deallocated in SQL, and only that one', async () => {
    const steps = await record(async ({ connect }) => {
      const client = await connect();
      const run = (name) => client.query({ name, text: 'delete from grants' }).catch(() => {});
      for (const name of ['pdo_1', 'Pdo 2', 'pdo_3']) await run(name);
      await client.query('DEALLOCATE PDO_1');
      await client.query('deallocate prepare "Pdo 2"');
      for (const name of ['pdo_1', 'Pdo 2', 'pdo_3']) await run(name);
      await client.end();
    });
    expect(steps.slice(-3)).toEqual(['EXECUTE | 26000', 'EXECUTE | 26000', 'delete from grants | write | commits']);
  });

  it('tells of a client that insists on TLS', async () => {
    const { relay, connect } = await start();
    await expect(connect({ ssl: true })).rejects.toThrow(/SSL/);
    await expect
      .poll(() => relay.sightings, { timeout: 30_000 })
      .toMatchObject([{ facts: { hint: expect.stringContaining('TLS') } }]);
  });
});

it.each(['simple', 'extended'])('refuses a %s statement and keeps client and server in step', async (queryMode) => {
  const { relay, connect, granted } = await start();
  const client = await connect();
  const run = (text) =>
    client.query({ text, queryMode }).then(
      ({ command }) => command,
      ({ code }) => code,
    );
  const attempt = async (refuse, id) => {
    relay.refuse = refuse;
    return [await run('begin'), await run(`insert into grants values ('${id}')`), await run('commit')];
  };

  expect(await attempt(/insert/, A)).toEqual(['BEGIN', '40001', 'ROLLBACK']);
  expect(await attempt(/commit/, A)).toEqual(['BEGIN', 'INSERT', '40001']);
  // Outside a transaction again, and the first insert is undone: this one neither conflicts nor stays unseen.
  expect(await run(`insert into grants values ('${A}')`)).toBe('INSERT');
  expect(await granted()).toEqual([A]);
  expect(await attempt(undefined, B)).toEqual(['BEGIN', 'INSERT', 'COMMIT']);
  expect(await granted()).toEqual([A, B]);
  const errors = stepsOf(relay.sightings).map(({ error }) => error?.slice(0, 5) ?? '-');
  expect(errors.join(' ')).toBe('- 40001 25P02 - - 40001 - - - -');
});

it('refuses a COPY, and keeps client and server in step', async () => {
  const { relay, url, granted } = await start();
  const sql = postgres(url, { max: 1, fetch_types: false });
  onTestFinished(() => sql.end({ timeout: 0 }));
  relay.refuse = /copy/;
  (await sql`copy grants from stdin`.writable()).on('error', () => {}).end(`${A}\n`);
  await expect
    .poll(() => stepsOf(relay.sightings))
    .toMatchObject([{ ids: [A], error: expect.stringMatching(/^40001/) }]);
  await sql`insert into grants values (${B})`;
  expect(await granted()).toEqual([B]);
});

it('answers a write only when it is committed, if its Sync comes after its reply', async () => {
  const { relay, connect, granted } = await start();
  const { connection } = await connect();
  connection.parse({ text: `insert into grants values ('${A}')` });
  connection.bind({});
  connection.execute({});
  connection.removeAllListeners('parseComplete').removeAllListeners('commandComplete');
  connection.flush();
  await once(connection, 'commandComplete');
  expect([await granted(), stepsOf(relay.sightings)]).toMatchObject([[], [{ commits: true, replied: false }]]);
  connection.sync();
  await once(connection, 'readyForQuery');
  expect([await granted(), stepsOf(relay.sightings)]).toMatchObject([[A], [{ replied: true, error: undefined }]]);
});

describe('a database', () => {
  it('reads rows and counters, and says what is wrong with a query', async () => {
    const { database } = await start();
    await database.run(`\\restrict abc\ninsert into grants values ('a'), ('b'); set search_path = ''`);
    expect(await database.read(GRANTS)).toEqual([
      { id: 'a', count: 1 },
      { id: 'b', count: 1 },
    ]);
    const counters = 'select id, points / 10.0 as count from (values (1, 20), (2, 0)) t (id, points)';
    expect(await database.read(counters)).toEqual([{ id: '1', count: 2 }]);
    await expect(database.read('select 1 as payment')).rejects.toThrow(/column named id.*payment/);
    await expect(database.read('select null as id')).rejects.toThrow(/null/);
    await expect(database.read('select 1 as id, 1.5 as count')).rejects.toThrow(/whole number.*1\.5/);
    await expect(database.read('delete from grants returning id')).rejects.toThrow(/read-only/);
    await expect(database.read('begin read write; delete from grants; commit')).rejects.toThrow(/multiple commands/);

    expect(await database.invariant('select count(*) = 2 from grants')).toEqual({ holds: true });
    expect(await database.invariant('select from grants where false')).toEqual({ holds: true });
    expect(await database.invariant('select false')).toEqual({ holds: false, detail: 'it gave false' });
    expect(await database.invariant(`select 't' as a`)).toEqual({ holds: false, detail: 'it gave 1 row: a=t' });
  });

  it('sees a client wait for a lock, and lets the statement of one that is gone end', async () => {
    const { database, relay, connect, granted } = await start();
    const [first, second] = [await connect(), await connect()];
    await first.query(`begin; insert into grants values ('${A}')`);
    expect(await database.blocked()).toBe(false);
    second.query(`insert into grants values ('${A}'); select pg_sleep(0.3)`).catch(() => {});
    await expect.poll(() => database.blocked(), { timeout: 30_000 }).toBe(true);
    relay.close();
    await database.drained();
    expect(await granted()).toEqual([A]);
  });

  it('outlives a restart of the server, as does the supply of fresh ones', async () => {
    const { database, granted } = await start();
    await database.run(`insert into grants values ('a')`);
    await running.stop('graceful');
    await running.start();
    expect(await granted()).toEqual(['a']);
    expect(await (await start()).granted()).toEqual([]);
  });
});
