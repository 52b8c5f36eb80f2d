import type { BrokerSession } from '../brokers/broker.ts';
import type { Dependency, Landed } from '../effects/dependency.ts';
import type { HttpService } from '../effects/http/service.ts';
import type { Database, PostgresServer } from '../effects/postgres/server.ts';
import type { EffectSettings } from '../effects/settings.ts';
import type { SmtpService } from '../effects/smtp/service.ts';
import type { Runtime } from '../runtime/runtime.ts';
import type { Address } from '../runtime/service.ts';
import { fillSql } from '../scenario/placeholders.ts';
import type { Scenario } from '../scenario/schema.ts';
import { dependenciesOf, type DependencyName } from '../scenario/uses.ts';
import type { Ids } from './ids.ts';
import type { Ledger } from './ledger.ts';
import type { Message } from './messages.ts';
import { ScenarioMistake } from './mistake.ts';

/** A scenario's database after its set-up and migrations, kept so that each further trial only copies it. */
export type Templates = Map<PostgresServer, Database>;

/** Where one trial's effects land, on fresh state. */
export class Landing {
  postgres: Database | undefined;
  http: HttpService | undefined;
  smtp: SmtpService | undefined;

  constructor(
    private readonly scenario: Scenario,
    private readonly ids: Ids,
    private readonly server: PostgresServer | undefined,
    private readonly templates: Templates,
  ) {}

  get dependencies(): [DependencyName, Dependency][] {
    return dependenciesOf(this.scenario).flatMap((name) => (this[name] ? [[name, this[name]]] : []));
  }

  /** How Toxiproxy reaches it. For PostgreSQL that is known before the database is there. */
  upstreamOf(name: DependencyName): Address {
    return (name === 'postgres' ? this.server : this[name])!.upstream;
  }

  async startServices(runtime: Runtime, ledger: Ledger): Promise<void> {
    const { scenario, ids } = this;
    const used = dependenciesOf(scenario);
    if (used.includes('http')) {
      const { startHttp } = await import('../effects/http/service.ts');
      const settings = scenario.effects.flatMap(({ http }) => http ?? []);
      this.http = await startHttp(settings, ids.find, await runtime.harnessHost(), (id) => ledger.entries.get(id)?.seq);
    }
    if (used.includes('smtp')) {
      const { startSmtp } = await import('../effects/smtp/service.ts');
      this.smtp = await startSmtp(ids.find, await runtime.harnessHost());
    }
  }

  /** False if it is a copy of one that has been set up and migrated. */
  async createDatabase(): Promise<boolean> {
    const { scenario, ids, server } = this;
    const template = server && this.templates.get(server);
    this.postgres = await server?.create(ids.find, template);
    if (template) return false;
    // Effects that share a table may each give the same set-up.
    for (const setup of new Set(scenario.effects.flatMap(({ postgres }) => postgres?.setup ?? []))) {
      await this.run('setup', setup);
    }
    return true;
  }

  async keepAsTemplate(): Promise<void> {
    const { server, postgres, templates } = this;
    if (!server || !postgres || templates.has(server)) return;
    await postgres.drained();
    templates.set(server, postgres);
    this.postgres = undefined;
    this.postgres = await server.create(this.ids.find, postgres);
  }

  /** Runs SQL that the scenario has under `key`. */
  async run(key: string, sql: string): Promise<void> {
    await this.postgres?.run(sql).catch((error: Error) => {
      // The server's own complaints have a severity. Anything else is the harness's trouble.
      throw 'severity' in error ? new ScenarioMistake(`The SQL of ${key} failed: ${error.message}`) : error;
    });
  }

  /** A query that finds the seeded row itself would count an effect that never happened, and so pass any consumer. */
  async seed(sql: string, { id, seq, values }: Message): Promise<void> {
    await this.run('seed.each', fillSql(sql, values));
    if (seq > 1) return;
    for (const { name, postgres } of this.scenario.effects) {
      // A query that fails is reported by the final read.
      const found = postgres ? await this.postgres!.read(postgres.query).catch(() => []) : [];
      if (found.some((landed) => landed.id === id && landed.count > 0)) {
        throw new ScenarioMistake(
          `The query of the effect "${name}" finds the message before it is published: it counts what seed.each put in. Have it count only the consumer's work.`,
        );
      }
    }
  }

  async read({ postgres, http, email, output }: EffectSettings, session: BrokerSession): Promise<Landed[]> {
    if (postgres) return this.postgres!.read(postgres.query);
    if (http) return this.http!.read(http);
    if (email) return this.smtp!.read(email);
    return (await session.readOutput(output!.to)).map((id) => ({ id, count: 1 }));
  }

  async close(): Promise<void> {
    await Promise.all(this.dependencies.map(([, dependency]) => dependency.close()));
  }
}
