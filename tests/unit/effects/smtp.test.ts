import { createTransport } from 'nodemailer';
import { expect, it, onTestFinished } from 'vitest';
import { startSmtp } from '../../../harness/effects/smtp/service.ts';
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
  UUID,
} from '../../support/effects.ts';

const from = 'shop@example.test';
const to = 'customer@example.test';

async function start(makeRelay) {
  const service = await startSmtp(findIds, LOOPBACK);
  const relay = await makeRelay(service.upstream, service.converse);
  onTestFinished(async () => {
    relay.close();
    await service.close();
  });
  return { service, relay, landed: (settings = {}) => service.read(settings).map(({ id }) => id) };
}

it('finds ids in the subject, the recipient and an encoded body, at the server and on the wire', async () => {
  const { service, relay, landed } = await start((upstream) => recordingRelay(upstream));
  const transport = createTransport(`${service.url(relay.address)}?pool=true&maxConnections=1`);
  await transport.sendMail({ from, to: [to, 'b@example.test'], subject: `Quittung für ${A}`, textEncoding: 'base64' });
  await transport.sendMail({ from, bcc: `${NUMBER}@Audit.test`, text: 'a\n.\n..b' });
  await transport.sendMail({ from, to, text: `${'ü'.repeat(40)} ${B}`, html: '<p>', textEncoding: 'base64' });
  await transport.sendMail({ from, to, text: `${'ü'.repeat(10)} ${UUID}`, textEncoding: 'quoted-printable' });
  transport.close();
  await service.drained();

  expect(landed()).toEqual([A, NUMBER, B, UUID]);
  expect([landed({ subject: 'für' }), landed({ to: '@audit.' })]).toEqual([[A], [NUMBER]]);
  expect(stepsOf(replay(service.converse(), relay.connections[0]))).toMatchObject(
    [A, NUMBER, B, UUID].map((id) => ({ kind: 'email', ids: [id], commits: true, replied: true, error: undefined })),
  );
  expectSameHoweverSplit(() => service.converse, relay.connections);
  expectSurvivesDamage(service.converse, relay.connections[0]);
});

it('does not send a mail whose closing dot was refused, and needs no login', async () => {
  const { service, relay, landed } = await start(refusingRelay);
  const transport = createTransport(relay.address);
  relay.refuse = /mail/;
  await expect(transport.sendMail({ from, to, text: A })).rejects.toMatchObject({ responseCode: 421 });
  await transport.sendMail({ from, to, text: B });
  await service.drained();
  expect(landed()).toEqual([B]);
});

it('says when a client insists on TLS', async () => {
  const { relay } = await start(refusingRelay);
  await expect(createTransport({ ...relay.address, requireTLS: true }).sendMail({ from, to })).rejects.toThrow();
  expect(relay.sightings).toEqual([{ saw: 'unsupported', reason: expect.stringContaining('TLS') }]);
});
