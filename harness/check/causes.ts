// Each known cause in a few words and in full, with its usual remedy. A key is a `causeId`.

const INBOX =
  "insert the message's business id into a table with a unique key, in the same transaction as the effect, and skip the work if it is there already";

export const CAUSES = {
  'ack-before-effect': {
    title: 'acknowledged before the effect',
    cause:
      'The consumer acknowledges a message before its effect is safe. When the work was then cut off, the broker had already forgotten the message.',
    remedy: 'Acknowledge only after the effect has committed, and make the handler safe to repeat.',
  },
  'auto-ack': {
    title: 'received with auto-ack',
    cause:
      'The consumer receives without acknowledging (auto-ack), so the broker forgets a message as it sends it. Whatever is on its way or in hand when something breaks is gone.',
    remedy:
      'Consume with explicit acknowledgements, from a source that keeps a message until then, and acknowledge after the effect has committed.',
  },
  'ack-on-timer': {
    title: 'acknowledged in the background',
    cause:
      'The client acknowledged in the background, on a timer or while closing, when the work on the message was not yet done.',
    remedy:
      'Turn off automatic commits, or store the offset only after the handler has finished (librdkafka: enable.auto.offset.store=false).',
  },
  'ack-on-shutdown': {
    title: 'acknowledged while shutting down',
    cause: 'On SIGTERM the consumer acknowledged a message whose work was not done, and then ended.',
    remedy:
      'On shutdown, stop taking messages, wait for the handlers that are running, and leave the rest unacknowledged.',
  },
  'cumulative-ack': {
    title: "covered by a later message's ack",
    cause:
      'Messages are handled side by side, and the ack of a later one also covered this one, which was not finished.',
    remedy: 'Acknowledge each message by itself, or only up to the last one before which all are finished.',
  },
  'error-swallowed': {
    title: 'acknowledged after an error',
    cause: 'A step of the handler failed, and the consumer acknowledged the message all the same.',
    remedy:
      'On an error, do not acknowledge: retry, hand the message back, or dead-letter it. Look for a catch or finally block that acks.',
  },
  'inbox-apart': {
    title: 'marked as handled apart from the effect',
    cause:
      'The consumer commits its record that a message is handled in one transaction, and the effect in another. The fault fell between the two, so the record misled the next delivery.',
    remedy:
      'Write the record and the effect in one transaction. For an effect outside the database, make the call first, with an idempotency key, and record it afterwards.',
  },
  'redelivery-skipped': {
    title: 'the redelivery was skipped',
    cause:
      'The first attempt did not finish. The consumer then acknowledged the redelivery without doing the work, as if it had been done.',
    remedy:
      'Count a message as handled only once its effect has committed. A redelivered flag, a lock, a count of attempts or a mark set beforehand does not show that.',
  },
  'acked-without-effect': {
    title: 'acknowledged without its effect',
    cause: 'The consumer acknowledged the message without its effect. No failed step shows why.',
    remedy: "Look in the consumer's log for a path that skips the work, or that catches an error and acknowledges.",
  },
  'rejected-nowhere': {
    title: 'rejected with nowhere to go',
    cause:
      'The consumer rejected the message for good, and there is no dead-letter destination, so the broker dropped it.',
    remedy:
      'Give the source a dead-letter destination, and hand a message back for another try when the error may pass.',
  },
  'lost-by-broker': {
    title: 'the broker did not keep it',
    cause: 'The producer was told that the broker had the message, but the broker no longer had it after the fault.',
    remedy: 'Publish persistently, with confirms, to a durable source that is synced or replicated before it confirms.',
  },
  'never-arrived': {
    title: 'it never reached the broker',
    cause: 'The producer took the message for sent, but it never reached the broker.',
    remedy:
      'Wait for the broker to confirm each publish, and publish again when it does not. From a database transaction, publish through an outbox.',
  },
  'never-delivered': {
    title: 'it was never delivered',
    cause:
      'The message was sent to the broker, but no consumer was ever given it, and the broker does not owe it: it had no route or no subscriber, was dropped by a limit, or was skipped.',
    remedy:
      'Check the routing, the limits on length and age, and where the consumer starts reading. Have the broker refuse or return what it cannot keep, and wait for its confirm.',
  },
  'given-up': {
    title: 'the broker gave it up',
    cause:
      'The message was delivered and never acknowledged, yet the broker no longer owes it: it ran out of deliveries, expired or was removed.',
    remedy:
      'Move a message that runs out of deliveries or time to a dead-letter destination, and keep messages longer than a consumer can be away.',
  },
  'no-dedupe': {
    title: 'no check for repeats',
    cause:
      'The message came a second time, as it may with any broker, and the handler did its work again: nothing lasting tells it that the message was already handled.',
    remedy: `Make the handler safe to repeat: ${INBOX}.`,
  },
  'check-then-insert': {
    title: 'a race between the check and the insert',
    cause:
      'Two handlers had the message at once. Each looked whether it had been handled, found nothing, and went on to do the work.',
    remedy: `Let the database decide, not a look beforehand: ${INBOX}.`,
  },
  'dedupe-per-publish': {
    title: 'a second publish passes the check for repeats',
    cause:
      "The same message was published twice, and the check for repeats let the second through. It seems to use an id that is new with each publish, such as the broker's message id or offset, or to forget ids too soon.",
    remedy:
      'Deduplicate on a business id from the message body, which stays the same when a producer publishes again, and keep it for as long as the message can come back.',
  },
  'dedupe-expired': {
    title: 'the record of the first time was gone',
    cause:
      'The handler removes old records of handled messages, and the message came again after its record seems to have gone.',
    remedy: 'Keep the records for as long as the broker, a replay or a producer can bring a message back.',
  },
  'dedupe-missed': {
    title: 'the check for repeats missed it',
    cause: 'The handler seems to check for repeats, yet it did the work again for a redelivery.',
    remedy: `Check that the key is the same for each delivery (a delivery tag is not) and that the result is heeded: ${INBOX}.`,
  },
  'http-repeated': {
    title: 'the HTTP call was repeated',
    cause:
      'The HTTP call was made again after the service had applied it. No transaction can take a call back, and the service could not tell that it was the same one.',
    remedy:
      "Send an idempotency key made from the message's business id, the same on every try, to a service that honours it.",
  },
  'email-repeated': {
    title: 'the e-mail was sent again',
    cause: 'The e-mail was sent again after the mail server had accepted it. SMTP has no way to tell a repeat.',
    remedy:
      'Send through a service that takes an idempotency key, or accept a rare repeat and declare the effect as at-least-once.',
  },
  'output-repeated': {
    title: 'the output was published again',
    cause:
      'The consumer published its output again, because the publish and the ack of the input are two separate steps.',
    remedy:
      "Publish and acknowledge in one broker transaction, or give the output an id made from the input's, so that the broker or the next consumer drops the repeat.",
  },
  'write-retried': {
    title: 'a committed write was retried',
    cause: 'A write was committed, but its reply was lost. The handler took that for a failure and wrote again.',
    remedy: `A lost reply means "unknown", not "failed". Make the write safe to repeat: ${INBOX}.`,
  },
  'left-unacked': {
    title: 'left without an ack',
    cause:
      'The consumer was given the message and then neither acknowledged it nor handed it back. It stays alive, so the broker keeps waiting for it.',
    remedy:
      'End every path through the handler, errors too, in an ack or a reject, and put a time limit on each call that it makes.',
  },
  'never-reclaimed': {
    title: 'nothing takes it over',
    cause: 'The message is still assigned to a consumer that is gone, and nothing takes it over.',
    remedy:
      'Have consumers claim what others left pending (on Redis: XAUTOCLAIM, or moving back the processing list), at start and at intervals.',
  },
  'not-reconnecting': {
    title: 'the consumer does not reconnect',
    cause: 'The consumer lost its connection or subscription, stayed alive, and never received again.',
    remedy:
      'On a closed connection or a cancelled subscription, connect and subscribe again, or exit so that a supervisor restarts the process. Turn on heartbeats.',
  },
  'keeps-failing': {
    title: 'it fails every time',
    cause: 'The consumer fails on this message every time, and the message comes back without a limit.',
    remedy:
      'Limit the deliveries, wait between them, and then dead-letter the message. Open a new connection when one has broken.',
  },
  'not-receiving': {
    title: 'the consumer takes no more',
    cause:
      'The broker has the message ready, but the consumer takes no more: it may be blocked by an earlier message, or have stopped reading.',
    remedy:
      "Look for an earlier message that was never acknowledged, and in the consumer's log for an error that ended its loop.",
  },
  'dead-lettered': {
    title: 'given up on too soon',
    cause:
      'A message that could have been handled was dead-lettered: it was rejected, ran out of deliveries or expired.',
    remedy:
      'Retry errors that may pass, with a delay and enough deliveries to outlast an outage. If dead letters are acceptable, allow them in the scenario.',
  },
  'unknown-id': {
    title: 'an id that was never published',
    cause: 'An effect carries an id that is not one of the messages of this trial.',
    remedy: "Check that the effect's query returns the message id as `id`, and no rows from set-up or seeding.",
  },
  unwanted: {
    title: 'the filter let it through',
    cause: 'The consumer handled a message that it was not meant to receive.',
    remedy: 'Narrow the binding, subject or filter.',
  },
  'failed-publish': {
    title: 'an effect of a failed publish',
    cause: 'The producer was told that the publish failed, yet the effect happened.',
    remedy:
      "Treat a failed publish as unknown and repeat it under the same id. Write the producer's own change and the message in one transaction, through an outbox.",
  },
  overtaken: {
    title: 'overtaken by a later message',
    cause:
      'A later message of the same key had its effect first: this one was handled side by side with it, or came again after it.',
    remedy:
      'Keep one message of a key in flight at a time, from producer to handler, or have the effect refuse an older version.',
  },
  unexplained: {
    title: 'no known cause',
    cause: 'The history shows no known pattern for this.',
    remedy: "Follow the message with `ackproof trace`, and read the consumer's log around that moment.",
  },
} satisfies Record<string, { title: string; cause: string; remedy: string }>;

export type CauseId = keyof typeof CAUSES;
