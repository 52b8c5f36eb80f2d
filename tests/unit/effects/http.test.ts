import { once } from 'node:events';
import http from 'node:http';
import net from 'node:net';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { gzipSync } from 'node:zlib';
import { describe, expect, it, onTestFinished } from 'vitest';
import { idsOfRequest } from '../../../harness/effects/http/request.ts';
import { startHttp } from '../../../harness/effects/http/service.ts';
import { HttpConversation } from '../../../harness/effects/http/wire.ts';
import { effect } from '../../../harness/effects/settings.ts';
import { makeIds } from '../../../harness/trial/ids.ts';
import { expectSameHoweverSplit, recordingRelay, replay } from '../../support/conversation.ts';
import {
  A,
  B,
  expectSurvivesDamage,
  findIds,
  LOOPBACK,
  NUMBER,
  refusingRelay,
  stepsOf,
} from '../../support/effects.ts';

async function start(...written) {
  const effects = written.map((settings) => effect.parse({ name: 'call', http: settings }).http);
  const service = await startHttp(effects, findIds, LOOPBACK, (id) => [A, B].indexOf(id) + 1);
  onTestFinished(() => service.close());
  return {
    service,
    call: (path, init = {}) => fetch(service.url(service.upstream) + path, { method: 'POST', ...init }),
    landed: (index = 0) => service.read(effects[index]).map(({ id }) => id),
  };
}

describe('the HTTP service', () => {
  it('counts requests that change something, wherever in the URL or body the id stands', async () => {
    const { call, landed } = await start(null, { method: 'put', path: '/users/*/points' });
    const first = await call(`/send?id=${A}`);
    expect([first.status, await first.json()]).toEqual([200, { ok: true, id: 'request-1' }]);
    await call('/send', { body: new URLSearchParams({ data: `{"id":"${NUMBER}"}` }) });
    await call('/send', { body: gzipSync(`["${A}","${B}"]`), headers: { 'content-encoding': 'gzip' } });
    await call('/users/7/points', { method: 'PUT', body: `{"text":"\\u0022${B}\\u0022"}` });
    await call(`/send/${A}`, { method: 'GET' });
    await call('/send', { body: 'no id', headers: { 'x-id': A } });
    expect(landed(0)).toEqual([A, NUMBER, A, B, B]);
    expect(landed(1)).toEqual([B]);
  });

  it('applies a key once on each path, and only for the effect that honours it', async () => {
    const { call, landed } = await start({ idempotencyKey: 'Idempotency-Key' }, null);
    const send = async (path, key) => (await call(path, { body: A, headers: { 'idempotency-key': key } })).json();
    expect(await send('/charge', 'k')).toEqual(await send('/charge', 'k'));
    expect(landed(0)).toHaveLength(1);
    await send('/charge', 'other');
    await send('/receipt', 'k');
    await send('/charge', '');
    await send('/charge', '');
    expect([landed(0).length, landed(1).length]).toEqual([5, 6]);
  });

  it('sends chosen replies, and a refusal neither counts nor uses up the key', async () => {
    const { call, landed } = await start({
      idempotencyKey: 'key',
      replies: [
        { path: '/rate', body: { rate: 2 }, headers: { etag: 7 } },
        { messages: [2], first: 2, status: 503 },
        { path: '/late', status: 504, applied: true },
      ],
    });
    const statuses = [];
    for (const id of [A, B, B, B]) statuses.push((await call('/', { body: id, headers: { key: id } })).status);
    statuses.push((await call('/late', { body: A })).status);
    expect(statuses).toEqual([200, 503, 503, 200, 504]);
    expect(landed()).toEqual([A, B, A]);
    const rate = await call('/rate', { method: 'GET' });
    expect([await rate.json(), rate.headers.get('etag')]).toEqual([{ rate: 2 }, '7']);
  });

  it('looks up an earlier request', async () => {
    const { call } = await start({ path: '/send', lookup: '/sent/{id}' });
    const look = async (id) => (await call(`/sent/${id}`, { method: 'GET' })).status;
    await call('/send', { body: A });
    await call('/other', { body: B });
    expect([await look(A), await look(B)]).toEqual([200, 404]);
  });

  it('applies a whole request whose client is gone, and none that is cut off', async () => {
    const { service, landed } = await start(null);
    for (const [id, length] of [
      [A, A.length],
      [B, B.length + 1],
    ]) {
      const socket = net.connect(service.upstream);
      socket.write('GET / HTTP/1.1\r\nhost: x\r\n\r\n');
      await once(socket, 'data');
      socket.write(`POST / HTTP/1.1\r\nhost: x\r\ncontent-length: ${length}\r\n\r\n${id}`, () => socket.destroy());
    }
    await service.drained();
    expect(landed()).toEqual([A]);
  });
});

it('keeps no body alive through the ids that were found in it', () => {
  setFlagsFromString('--expose-gc');
  const heapUsed = () => (runInNewContext('gc')(), process.memoryUsage().heapUsed);
  const ids = makeIds('token', 100);
  const before = heapUsed();
  const found = Array.from({ length: 100 }, (_, seq) =>
    idsOfRequest(ids.find, '/', Buffer.from(ids.of(seq).padEnd(500_000)), undefined),
  );
  expect(heapUsed() - before).toBeLessThan(10_000_000);
  expect(found.flat()).toHaveLength(100);
});

describe('the HTTP conversation', () => {
  it('names the steps of a real client however the bytes are split or damaged', async () => {
    const { service } = await start({ lookup: '/sent/*', replies: [{ path: '/down', status: 503 }] });
    const relay = await recordingRelay(service.upstream);
    onTestFinished(() => relay.close());
    const agent = new http.Agent({ keepAlive: true, maxSockets: 1 });
    const call = async (method, path, headers = {}, send = (request) => request.end()) => {
      const request = http.request({ ...relay.address, agent, method, path, headers });
      const [[response]] = await Promise.all([once(request, 'response'), send(request)]);
      await once(response.resume(), 'end');
    };
    await call('POST', `/v1/users/42/charges/${A}?at=1`);
    await call('HEAD', '/health');
    await call('PUT', '/chunks', { trailer: 'sum' }, (request) => {
      request.write(B.slice(0, 4));
      request.addTrailers({ sum: '1' });
      request.end(B.slice(4));
    });
    await call('POST', '/down', { expect: '100-continue', 'content-length': A.length }, (request) =>
      request.on('continue', () => request.end(A)),
    );
    await call('GET', `/sent/${NUMBER}`);

    expect(relay.connections).toHaveLength(1);
    const steps = stepsOf(replay(service.converse(), relay.connections[0]));
    expect(steps.map(({ label, ids, commits, replied, error }) => [label, ids, commits, replied, error])).toEqual([
      ['POST /v1/users/*/charges/{id}', [A], true, true, undefined],
      ['HEAD /health', [], undefined, true, undefined],
      ['PUT /chunks', [B], true, true, undefined],
      ['POST /down', [A], true, true, '503 Service Unavailable'],
      ['GET /sent/{id}', [NUMBER], undefined, true, undefined],
    ]);
    expectSameHoweverSplit(() => service.converse, relay.connections);
    expectSurvivesDamage(service.converse, relay.connections[0]);
  });

  it('reads what the service reads: an offer of HTTP/2, a stray line break, chunk extensions, HTTP/1.0', async () => {
    const { service, landed } = await start(null);
    const relay = await recordingRelay(service.upstream);
    onTestFinished(() => relay.close());
    const offer = 'connection: Upgrade, HTTP2-Settings\r\nhttp2-settings: AAEAAEAA\r\nupgrade: h2c';
    const socket = net.connect(relay.address);
    for (const request of [
      `POST /java HTTP/1.1\r\nhost: x\r\n${offer}\r\ncontent-length: 9\r\n\r\n${A}`,
      `\r\nPOST /chunks HTTP/1.1\r\nhost: x\r\nTransfer-Encoding: Chunked\r\n\r\n09;a=b\r\n${B}\r\n0;c\r\n\r\n`,
      `POST http://x/old HTTP/1.0\r\ncontent-length:10\r\n\r\n${NUMBER}`,
    ]) {
      socket.write(request);
      await once(socket, 'data');
    }
    expect(landed()).toEqual([A, B, NUMBER]);
    expect(stepsOf(replay(service.converse(), relay.connections[0]))).toMatchObject([
      { label: 'POST /java', ids: [A], replied: true },
      { label: 'POST /chunks', ids: [B], replied: true },
      { label: 'POST /old', ids: [NUMBER], replied: true },
    ]);
  });

  it('refuses a request with a 503, and it is not applied', async () => {
    const { service, landed } = await start(null);
    const relay = await refusingRelay(service.upstream, service.converse);
    onTestFinished(() => relay.close());
    const send = async (body) => {
      const response = await fetch(service.url(relay.address), { method: 'POST', body });
      return [response.status, (await response.json()).ok];
    };
    relay.refuse = /POST/;
    expect([await send(A), await send(B)]).toEqual([
      [503, false],
      [200, true],
    ]);
    expect(landed()).toEqual([B]);
  });

  it.each([
    ['\x16\x03\x01\x02\x00', /TLS/],
    ['PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n', /HTTP\/2/],
  ])('says that it cannot follow %j', (opening, reason) => {
    const conversation = new HttpConversation(findIds);
    const bytes = Buffer.from(opening);
    const frame = bytes.subarray(0, conversation.frameLength('up', bytes));
    expect(conversation.read('up', frame)).toEqual([{ saw: 'unsupported', reason: expect.stringMatching(reason) }]);
  });
});
