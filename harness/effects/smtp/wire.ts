// Follows one SMTP connection. A step is a mail, on the dot that ends its data.
import type { Conversation, Direction, FindIds, Refusal, Sighting, Step } from '../../wire/protocol.ts';
import { TLS_HANDSHAKE } from '../../wire/tls.ts';
import { legible } from './legible.ts';

export const MAX_MAIL_BYTES = 64 * 1024 * 1024;

const MAX_LINE_BYTES = 16 * 1024;
const DOT = Buffer.from('.\r\n');

const INSISTS_ON_TLS: Sighting = {
  saw: 'unsupported',
  reason: 'its mail client insists on TLS, which hides its steps. Let it send in plain text',
};

/** Whole lines up to the closing dot, which is a frame of its own. Only a long line is cut, and never within its CRLF. */
function dataLength(bytes: Buffer, atLineStart: boolean): number | undefined {
  if (atLineStart && bytes.subarray(0, DOT.length).equals(DOT)) return DOT.length;
  const beforeDot = bytes.indexOf('\r\n.\r\n');
  const lineEnd = beforeDot >= 0 ? beforeDot : bytes.lastIndexOf('\r\n');
  if (lineEnd >= 0) return lineEnd + 2;
  return bytes.length > MAX_LINE_BYTES ? bytes.length - 1 : undefined;
}

export class SmtpConversation implements Conversation {
  private state: 'commands' | 'data' | 'encrypted' = 'commands';
  /** The recipients and the data so far. */
  private mail = '';
  private atLineStart = true;
  private waiting: Step | undefined;

  constructor(private readonly findIds: FindIds) {}

  frameLength(direction: Direction, bytes: Buffer): number | undefined {
    if (this.state === 'encrypted') throw new Error('the SMTP connection is encrypted');
    if (direction === 'up' && this.state === 'data') return dataLength(bytes, this.atLineStart);
    if (direction === 'up' && bytes[0] === TLS_HANDSHAKE) return 1;
    const end = bytes.subarray(0, MAX_LINE_BYTES).indexOf('\n');
    if (end < 0 && bytes.length >= MAX_LINE_BYTES) throw new Error('this is no SMTP: a line has no end');
    return end < 0 ? undefined : end + 1;
  }

  read(direction: Direction, frame: Buffer): Sighting[] {
    const text = frame.toString('latin1');
    if (direction === 'down') return this.reply(text);
    if (this.state === 'commands') return this.command(text);
    if (this.atLineStart && frame.equals(DOT)) return this.sent();
    this.atLineStart = text.endsWith('\r\n');
    this.keep(text);
    return [];
  }

  /** The server has all but the dot, and drops the mail only with the connection. */
  refuse(): Refusal {
    return { down: Buffer.from('421 4.3.0 Try again later\r\n'), close: true };
  }

  private keep(text: string): void {
    if (this.mail.length < MAX_MAIL_BYTES) this.mail += text;
  }

  private command(line: string): Sighting[] {
    if (line.charCodeAt(0) === TLS_HANDSHAKE) this.state = 'encrypted';
    // The server does not offer STARTTLS, so only a client that needs it asks.
    if (this.state === 'encrypted' || /^starttls/i.test(line)) return [INSISTS_ON_TLS];
    if (/^mail /i.test(line)) this.mail = '';
    if (/^rcpt /i.test(line)) this.keep(line);
    return [];
  }

  private sent(): Sighting[] {
    const ids = this.findIds(legible(this.mail));
    this.state = 'commands';
    this.mail = '';
    this.waiting = { kind: 'email', label: 'send mail', ids, answered: true, commits: true };
    return [{ saw: 'step', step: this.waiting }];
  }

  private reply(line: string): Sighting[] {
    if (line.startsWith('354')) this.state = 'data';
    const step = this.waiting;
    this.waiting = undefined;
    return step ? [{ saw: 'reply', step, ...(!line.startsWith('2') && { error: line.trim() }) }] : [];
  }
}
