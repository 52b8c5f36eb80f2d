// The harness's own way to the servers, which no fault touches: a connection to each, and its monitoring port.
import { get, type IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { connect, type JetStreamManager, type Msg, type NatsConnection } from 'nats';
import type { RunningService } from '../../runtime/runtime.ts';
import { Redial } from '../redial.ts';
import { isOpen } from './connection.ts';
import { isAnswer, patiently } from './errors.ts';
import type { Settings } from './settings.ts';
import { advisorySubject, GIVEN_UP } from './subjects.ts';

export const REQUEST_TIMEOUT_MS = 3000;

export class Nodes {
  /** Told of each message that a consumer has given up. */
  readonly advisoryListeners = new Set<(advisory: Msg) => void>();
  private readonly connections = new Map<RunningService, Redial<NatsConnection>>();
  private preferred = 0;

  constructor(
    readonly all: RunningService[],
    private readonly login: Pick<Settings, 'user' | 'password'>,
  ) {}

  named(name: string | undefined): RunningService | undefined {
    return this.all.find(({ service }) => service.name === name);
  }

  /** Made when needed, so that nothing is buffered or retried behind the caller's back. */
  connection(node: RunningService): Promise<NatsConnection> {
    const redial = this.connections.get(node) ?? new Redial(() => this.dial(node), isOpen);
    this.connections.set(node, redial);
    return redial.get();
  }

  /** Asks the nodes in turn, until one answers. */
  async ask<T>(question: (jsm: JetStreamManager, nc: NatsConnection) => Promise<T>): Promise<T> {
    for (let left = this.all.length - 1; ; left--) {
      const index = this.preferred;
      try {
        const nc = await this.connection(this.all[index] as RunningService);
        return await question(await nc.jetstreamManager({ checkAPI: false, timeout: REQUEST_TIMEOUT_MS }), nc);
      } catch (error) {
        if (isAnswer(error)) throw error;
        this.preferred = (index + 1) % this.all.length;
        if (left === 0) throw error;
      }
    }
  }

  insist<T>(question: (jsm: JetStreamManager, nc: NatsConnection) => Promise<T>): Promise<T> {
    return patiently(() => this.ask(question));
  }

  async monitor<T>(node: RunningService, path: string): Promise<T> {
    const request = { ...node.address('monitor'), path: `/${path}`, signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) };
    const response = await new Promise<IncomingMessage>((resolve, reject) => get(request, resolve).on('error', reject));
    const body = await text(response);
    if (response.statusCode !== 200) throw new Error(`${node.service.name} answers /${path} with ${body}`);
    return JSON.parse(body) as T;
  }

  async close(): Promise<void> {
    for (const redial of this.connections.values()) await (await redial.current())?.close();
  }

  private async dial(node: RunningService): Promise<NatsConnection> {
    const { host, port } = node.address('client');
    const { user, password: pass } = this.login;
    const nc = await connect({ servers: `${host}:${port}`, user, pass, reconnect: false, timeout: REQUEST_TIMEOUT_MS });
    for (const event of GIVEN_UP) {
      // One queue group over all nodes: each advisory comes once.
      nc.subscribe(advisorySubject(event), {
        queue: 'ackproof',
        callback: (error, advisory) => !error && this.advisoryListeners.forEach((listener) => listener(advisory)),
      });
    }
    return nc;
  }
}
