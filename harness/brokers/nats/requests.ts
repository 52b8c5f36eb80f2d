import type { Sighting, Step } from '../../wire/protocol.ts';
import { bodyOf, parseObject, statusOf, type Message } from './frames.ts';

type OnReply = (reply: Message) => readonly Sighting[];

/** One connection's requests that await a reply. Only its subject tells a reply from a delivery. */
export class Requests {
  private readonly byReplySubject = new Map<string, OnReply>();

  expect(replySubject: string | undefined, onReply: OnReply): void {
    if (replySubject) this.byReplySubject.set(replySubject, onReply);
  }

  /** A step is answered if the client gave it a reply subject. */
  step({ kind, label, ids, facts }: Omit<Step, 'answered'>, replySubject: string | undefined): readonly Sighting[] {
    const step: Step = { kind, label, ids, answered: Boolean(replySubject), facts };
    this.expect(replySubject, (reply) => [{ saw: 'reply', step, error: errorIn(reply) }]);
    return [{ saw: 'step', step }];
  }

  /** Undefined if the message is no reply. */
  answer(message: Message): readonly Sighting[] | undefined {
    const onReply = this.byReplySubject.get(message.subject);
    if (onReply) this.byReplySubject.delete(message.subject);
    return onReply?.(message);
  }
}

function errorIn(reply: Message): string | undefined {
  const body = bodyOf(reply);
  if (!body.includes('"error"')) return statusOf(reply);
  return parseObject<{ error: { description?: string } }>(body)?.error?.description;
}
