import { writeFileSync } from 'node:fs';
import type { Scenario } from '../../scenario/schema.ts';
import { until } from '../../waiting.ts';
import type { Message } from '../messages.ts';
import { ScenarioMistake } from '../mistake.ts';
import { ClientProcess, SUCCESS, type Surroundings } from './process.ts';
import type { Seat } from './seat.ts';
import { Supervisor } from './supervisor.ts';

const MOST_FAILED_STARTS = 5;

/**
 * The user's own producer. It reads messages from its standard input, and prints the id of each that it believes sent.
 * Started again, it is handed those that it has not yet printed, as a caller would repeat an unanswered request.
 */
export class OwnProducer {
  readonly supervisor: Supervisor;
  private readonly unreported = new Map<string, Message>();
  private failedStarts = 0;
  private reportedAt = 0;

  constructor(
    private readonly scenario: Scenario,
    seat: Seat,
    inputFile: string,
    private readonly around: Surroundings,
  ) {
    const { producer, consumer } = scenario;
    const launch = {
      command: `exec <"$ACKPROOF_MESSAGES"\n${producer.command}`,
      cwd: producer.cwd ?? consumer.cwd,
      env: { ...consumer.env, ...producer.env, ACKPROOF_MESSAGES: inputFile },
      onLine: (line: string) => this.report(line.trim()),
    };
    this.supervisor = new Supervisor((replica, start) => {
      const lines = [...this.unreported.values()].map(
        ({ id, seq, key, headers, body }) => `${JSON.stringify({ id, seq, key, headers, body: body.toString() })}\n`,
      );
      writeFileSync(inputFile, lines.join(''));
      const process = new ClientProcess({ name: `producer.${start}`, role: 'producer', replica }, seat, launch, around);
      void process.exited.then((status) => (this.failedStarts += Number(status !== SUCCESS && !process.endedBy)));
      return process;
    }, true);
  }

  /** Resolves when it has reported them all or has finished. It may go on running, as an outbox's relay does. */
  async publish(messages: Message[]): Promise<void> {
    const { recorder, stopped } = this.around;
    for (const message of messages) this.unreported.set(message.id, message);
    this.reportedAt = recorder.now();
    this.supervisor.start();
    const silent = (): boolean =>
      recorder.now() - Math.max(this.reportedAt, recorder.ledger.disturbedAt) > this.scenario.consumer.startTimeout;
    const broken = (): boolean => this.failedStarts >= MOST_FAILED_STARTS && this.unreported.size === messages.length;
    await until(() => !this.unreported.size || !this.supervisor.active || silent() || broken(), Infinity, stopped);
    if (this.unreported.size === messages.length && !stopped.aborted) {
      throw new ScenarioMistake(`producer.command printed the id of no message. ${this.supervisor.process!.output}`);
    }
  }

  private report(id: string): void {
    if (!this.unreported.delete(id)) return;
    this.reportedAt = this.around.recorder.now();
    this.around.recorder.record({ type: 'published', id, outcome: 'confirmed' });
  }
}
