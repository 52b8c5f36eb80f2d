/** The safe reference consumer on each broker that can be safe. */
export const SAFE_BROKERS = {
  rabbitmq: { flags: '--handler inbox' },
  // Shorter timers let more trials fit the same time.
  jetstream: { flags: '--handler inbox', settings: { consumer: { ack_wait: '3s' } } },
  kafka: { flags: '--handler inbox' },
  'redis-stream': { flags: '--handler inbox --claim-after 3000' },
  'redis-list': { flags: '--handler inbox' },
};
