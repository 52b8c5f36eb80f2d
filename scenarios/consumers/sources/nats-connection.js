// What the core NATS and JetStream sources share.
import { connect } from 'nats';

/**
 * Reconnects for as long as it takes, unless `--reconnects N` bounds the attempts.
 * @param {import('../source.js').SourceOptions} options
 */
export function connectNats({ url, flags }) {
  // nats.js takes neither a list nor a login from the URL.
  const servers = url.split(',').map((server) => new URL(server));
  const { username = '', password = '' } = servers[0] ?? {};
  return connect({
    servers: servers.map(({ host }) => host),
    ...(username && { user: decodeURIComponent(username), pass: decodeURIComponent(password) }),
    maxReconnectAttempts: Number(flags.reconnects ?? -1),
    reconnectTimeWait: 100,
    reconnectJitter: 10,
    // If the connection breaks in the handshake, the client waits this long before it tries again. Default: 20 s.
    timeout: 4000,
    // So that it leaves a paused node of a cluster for another.
    ...(servers.length > 1 && { pingInterval: 1000 }),
  });
}

/**
 * Handles up to `concurrency` messages at once, until there are no more.
 * @template Message
 * @param {AsyncIterable<Message>} messages
 * @param {number} concurrency
 * @param {(message: Message) => Promise<void>} handle
 */
export async function handleEach(messages, concurrency, handle) {
  /** @type {Set<Promise<void>>} */
  const running = new Set();
  for await (const message of messages) {
    const handling = handle(message).finally(() => running.delete(handling));
    running.add(handling);
    if (running.size >= concurrency) await Promise.race(running);
  }
  await Promise.all(running);
}
