// Follows one AMQP 0-9-1 connection, and hands each frame to its channel.
import type { Conversation, Direction, Sighting } from '../../wire/protocol.ts';
import { Channel } from './channel.ts';
import { Fields, FrameType, frameLength, Method, splitFrame, unsupportedGreeting } from './frames.ts';
import type { Progress, Traffic } from './traffic.ts';

const PRECONDITION_FAILED = 406;
const DECLARATIONS = new Set<number>([Method.queueDeclare, Method.exchangeDeclare]);

export class AmqpConversation implements Conversation {
  private readonly channels = new Map<number, Channel>();
  private readonly progress: Progress = { passed: 0, applied: 0 };
  private state: 'new' | 'following' | 'unsupported' = 'new';
  private lastUpBytes = 0;
  private heartbeatMs = 0;

  constructor(
    private readonly traffic: Traffic,
    private readonly isConsumer: boolean,
  ) {
    if (isConsumer) traffic.openConnections.add(this.progress);
  }

  frameLength(direction: Direction, bytes: Buffer): number | undefined {
    if (this.state === 'unsupported') throw new Error('not AMQP 0-9-1');
    return frameLength(direction, bytes, this.state === 'new');
  }

  read(direction: Direction, frame: Buffer): Sighting[] {
    if (direction === 'up') this.lastUpBytes = frame.length;
    if (this.state === 'new' && direction === 'up') return this.greeted(frame);
    const { type, channel, payload } = splitFrame(frame);
    try {
      if (type === FrameType.heartbeat) return [];
      if (type !== FrameType.method) return this.channels.get(channel)?.content(direction, type, payload) ?? [];
      const fields = new Fields(payload);
      const method = fields.long();
      return direction === 'up' ? this.fromClient(channel, method, fields) : this.fromBroker(channel, method, fields);
    } catch (error) {
      // A frame that is too short for its fields: the broker will say what it thinks of that.
      if (error instanceof RangeError) return [];
      throw error;
    }
  }

  passedUp(): void {
    this.progress.passed += this.lastUpBytes;
  }

  silenced(): void {
    // RabbitMQ looks once in each interval, and gives up at the third look after the last data.
    if (this.isConsumer) this.traffic.halfOpenMs = Math.max(this.traffic.halfOpenMs, 3 * this.heartbeatMs);
  }

  closed(): void {
    this.traffic.openConnections.delete(this.progress);
  }

  private greeted(greeting: Buffer): Sighting[] {
    const reason = unsupportedGreeting(greeting);
    this.state = reason ? 'unsupported' : 'following';
    return reason ? [{ saw: 'unsupported', reason }] : [];
  }

  private fromClient(channel: number, method: number, fields: Fields): Sighting[] {
    if (method === Method.tuneOk) this.heartbeatMs = fields.skip(6).short() * 1000;
    if (method === Method.channelOpen) this.channels.set(channel, new Channel(this.traffic, this.isConsumer));
    return this.channels.get(channel)?.fromClient(method, fields) ?? [];
  }

  private fromBroker(channel: number, method: number, fields: Fields): Sighting[] {
    switch (method) {
      case Method.blocked:
        return [{ saw: 'note', note: 'blocked', facts: { reason: fields.shortString() } }];
      case Method.unblocked:
        return [{ saw: 'note', note: 'unblocked' }];
      case Method.connectionClose:
        return [
          { saw: 'note', note: 'connection-closed', facts: { code: fields.short(), reason: fields.shortString() } },
        ];
      case Method.channelClose:
        return this.channelFailed(channel, fields);
      default:
        return this.channels.get(channel)?.fromBroker(method, fields) ?? [];
    }
  }

  private channelFailed(channel: number, fields: Fields): Sighting[] {
    const [code, reason, cause] = [fields.short(), fields.shortString(), fields.long()];
    const sightings = this.channels.get(channel)?.failed(reason) ?? [];
    this.channels.delete(channel);
    sightings.push({ saw: 'note', note: 'channel-closed', facts: { code, reason } });
    if (code === PRECONDITION_FAILED && DECLARATIONS.has(cause)) {
      const advice =
        'If the scenario declared it first, give it the same arguments there, or set broker.declare: false';
      sightings.push({ saw: 'unsupported', reason: `RabbitMQ refused a declaration: ${reason}. ${advice}` });
    }
    return sightings;
  }
}
