// Hands out fresh databases on a warm PostgreSQL. Making and dropping them happens beside the trials, not in them.
import { randomBytes } from 'node:crypto';
import type pg from 'pg';
import type { RunningService } from '../../runtime/runtime.ts';
import type { Address } from '../../runtime/service.ts';
import type { FindIds } from '../../wire/protocol.ts';
import { Database } from './database.ts';
import { openPool } from './pool.ts';

export type { Database };

const EMPTY = 'template0';

export class PostgresServer {
  /** How Toxiproxy reaches it. */
  readonly upstream: Address;
  private readonly address: Address;
  private readonly admin: pg.Pool;
  /** By template: the name of a copy that is ready or being made, or undefined if that went wrong. */
  private readonly spares = new Map<string, Promise<string | undefined>>();
  /** One at a time, so that they never hold up a copy. */
  private drops: Promise<unknown> = Promise.resolve();
  private readonly made = new Set<string>();
  private closed = false;

  constructor(running: RunningService) {
    this.upstream = running.place.addressOf(running.service.name, 'sql');
    this.address = running.address('sql');
    this.admin = openPool(this.address, 'postgres', 'read-write');
  }

  /** An empty database, or a copy of `template`, which from then on can only be copied and closed. */
  async create(findIds: FindIds, template?: Database): Promise<Database> {
    await template?.disconnect();
    const name = template ? await this.takeSpare(template.name) : await this.copy(EMPTY);
    const pool = openPool(this.address, name, 'read-only');
    return new Database(name, this.upstream, pool, findIds, () => this.drop(name));
  }

  /** Resolves if the server answers. On a new connection, since each older one has a process of its own. */
  async ping(): Promise<void> {
    const pool = openPool(this.address, 'postgres', 'read-only');
    await pool.query('select').finally(() => pool.end());
  }

  /** The databases that are still there need to be dropped only where the server's data stays. */
  async close({ dropDatabases = false } = {}): Promise<void> {
    if (this.closed) return;
    this.closed = true;
    if (dropDatabases) {
      await Promise.all([this.drops, ...this.spares.values()]);
      for (const name of this.made) await this.dropNow(name);
    }
    // What is still under way ends with the server.
    void this.admin.end();
  }

  private async copy(template: string): Promise<string> {
    const name = `trial_${randomBytes(6).toString('hex')}`;
    this.made.add(name);
    // Twice as quick as the default, since a checkpoint costs next to nothing here.
    await this.admin.query(`create database ${name} template ${template} strategy file_copy`);
    return name;
  }

  private async takeSpare(template: string): Promise<string> {
    const spare = this.spares.get(template);
    const taken = (async () => {
      const name = await spare;
      return name !== undefined && (await this.exists(name)) ? name : this.copy(template);
    })();
    // Whatever keeps a spare from being made is met again, and reported, by the call that wanted it.
    const next = taken.then(() => this.copy(template)).catch(() => undefined);
    this.spares.set(template, next);
    return taken;
  }

  /** A crash of the server can undo the last thing that it did. */
  private async exists(name: string): Promise<boolean> {
    const { rowCount } = await this.admin.query('select from pg_database where datname = $1', [name]);
    return rowCount === 1;
  }

  private drop(name: string): void {
    const spare = this.spares.get(name);
    this.spares.delete(name);
    this.drops = this.drops.then(async () => {
      for (const each of [await spare, name]) {
        if (each === undefined || this.closed) continue;
        await this.dropNow(each);
      }
    });
  }

  /** One that cannot be dropped costs only some space until the server goes. */
  private async dropNow(name: string): Promise<void> {
    await this.admin.query(`drop database if exists ${name} with (force)`).then(
      () => this.made.delete(name),
      () => {},
    );
  }
}
