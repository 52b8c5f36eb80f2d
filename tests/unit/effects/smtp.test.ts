import { createTransport } from 'nodemailer';
import { expect, it, onTestFinished } from 'vitest';
import { startSmtp } from '../../../harness/effects/smtp/service.ts';
import { SmtpConversation } from '../../../harness/effects/smtp/wire.ts';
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
  // One id is split between two encoded words, and one stands right behind an escape.
  await transport.sendMail({ from, to, subject: `Ihre Quittung für die Zahlung ${UUID}` });
  await transport.sendMail({ from, to, text: `No.\u00a0${NUMBER}`, textEncoding: 'quoted-printable' });
  transport.close();
  await service.drained();

  const sent = [A, NUMBER, B, UUID, UUID, NUMBER];
  expect(landed()).toEqual(sent);
  expect([landed({ subject: 'ung für m' }), landed({ to: '@audit.' })]).toEqual([[A], [NUMBER]]);
  expect(stepsOf(replay(service.converse(), relay.connections[0]))).toMatchObject(
    sent.map((id) => ({ kind: 'email', ids: [id], commits: true, replied: true, error: undefined })),
  );
  expectSameHoweverSplit(() => service.converse, relay.connections);
  expectSurvivesDamage(service.converse, relay.connections[0]);
});

it('passes on data without line breaks as it comes, and takes no dot within it for the end', () => {
  const conversation = new SmtpConversation(findIds);
  const send = (text, direction = 'up') => replay(conversation, [{ direction, bytes: Buffer.from(text) }]);
  send('354 Go on\r\n', 'down');
  const long = `${A} ${'x\n'.repeat(10_000)}.`;
  expect(conversation.frameLength('up', Buffer.from(long))).toBe(long.length - 1);
  expect([...send(long), ...send('.\r\n')]).toEqual([]);
  expect(send('.\r\n')).toMatchObject([{ step: { ids: [A] } }]);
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
