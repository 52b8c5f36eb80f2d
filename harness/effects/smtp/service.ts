// The mail server. It takes any login or none, and delivers nothing.
import PostalMime from 'postal-mime';
import { SMTPServer } from 'smtp-server';
import type { FindIds } from '../../wire/protocol.ts';
import type { Dependency, Landed } from '../dependency.ts';
import { listen } from '../listener.ts';
import type { EmailSettings } from '../settings.ts';
import { MAX_MAIL_BYTES, SmtpConversation } from './wire.ts';

export interface SmtpService extends Dependency {
  /** In the order in which the mails arrived. One mail is one effect, however many recipients it has. */
  read(settings: EmailSettings): Landed[];
}

interface Mail {
  to: string[];
  subject: string;
  ids: string[];
}

const DAY_MS = 24 * 60 * 60 * 1000;

async function readMail(raw: Buffer, to: string[], findIds: FindIds): Promise<Mail> {
  const { subject = '', text = '', html = '', attachments } = await PostalMime.parse(raw);
  const files = attachments.map(({ content }) => Buffer.from(content as ArrayBuffer));
  const ids = [...to, subject, text, html, ...files].flatMap((part) => findIds(part));
  return { to, subject, ids: [...new Set(ids)] };
}

function fits({ to = '', subject = '' }: EmailSettings, mail: Mail): boolean {
  return mail.subject.includes(subject) && mail.to.some((address) => address.toLowerCase().includes(to.toLowerCase()));
}

export async function startSmtp(findIds: FindIds, harnessHost: string): Promise<SmtpService> {
  const mails: Mail[] = [];
  let reading: Promise<unknown> = Promise.resolve();

  const smtp = new SMTPServer({
    name: 'ackproof',
    authOptional: true,
    allowInsecureAuth: true,
    disabledCommands: ['STARTTLS'],
    disableReverseLookup: true,
    size: MAX_MAIL_BYTES,
    socketTimeout: DAY_MS,
    onAuth: (_auth, _session, accept) => accept(null, { user: 'anyone' }),
    onData(stream, session, reply) {
      const chunks: Buffer[] = [];
      const to = session.envelope.rcptTo.map(({ address }) => address);
      stream.on('data', (chunk: Buffer) => stream.sizeExceeded || chunks.push(chunk));
      // It ends only at the closing dot, so a mail that is cut off is not sent.
      stream.on('end', () => {
        if (stream.sizeExceeded) return reply(Object.assign(new Error('Too large'), { responseCode: 552 }));
        reading = reading
          .then(async () => mails.push(await readMail(Buffer.concat(chunks), to, findIds)))
          .then(() => reply(), reply);
      });
    },
  });
  // Clients that are killed in the middle of a mail are what this server is for.
  smtp.on('error', () => {});

  const listener = await listen(smtp.server, harnessHost, 'the mail server');
  return {
    ...listener,
    url: (tap) => `smtp://ackproof:ackproof@${tap.host}:${tap.port}`,
    converse: () => new SmtpConversation(findIds),
    async drained() {
      await listener.drained();
      await reading;
    },
    read: (settings) =>
      mails.filter((mail) => fits(settings, mail)).flatMap(({ ids }) => ids.map((id) => ({ id, count: 1 }))),
  };
}
