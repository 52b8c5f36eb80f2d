/**
 * The changes that turn fast-forward off in a scenario of the corpus. They shorten the broker's timers, so that waiting
 * them out is quick, and keep them longer than the corpus's leases and ack timers.
 */
export function realTimers({ broker, consumer }) {
  const changes = { fastForward: false };
  if (broker.kind === 'jetstream') changes.broker = { ...broker, consumer: { ack_wait: '3s', ...broker.consumer } };
  if (broker.kind === 'kafka') {
    changes.consumer = { ...consumer, command: `${consumer.command} --session-timeout 3000 --heartbeat` };
  }
  return changes;
}
