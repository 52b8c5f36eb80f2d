// Formats a service's data folder, or copies it from the cache where that gives the same.
import { runToEnd, type TreeOptions } from '../process-tree.ts';
import type { Place, Plan, Service } from '../service.ts';
import { digestOf, ensureEntry, lookUpEntry } from './cache.ts';
import { entryOf } from './install.ts';

type Options = Omit<TreeOptions, 'onOutput'>;

export async function format(service: Service, plan: Plan, place: Place, options: Options): Promise<void> {
  if (!plan.format) return;
  if (!service.formatIsPortable) return void (await runToEnd(plan.format, options));

  const named = Object.entries(plan.files ?? {}).filter(([name]) => plan.format?.some((word) => word.endsWith(name)));
  const inputs = JSON.stringify([plan.format, named, plan.env, options.uid]);
  const digest = digestOf(inputs.replaceAll(place.dataDir, '').replaceAll(place.configDir, ''));
  const entry = { link: `${entryOf(service.program).link}-data-${digest}`, contents: [] };
  const formatted = lookUpEntry(entry);
  if (formatted) return copy(formatted, place.dataDir);
  await runToEnd(plan.format, options);
  // Only a saving: a cache that cannot be written to is no reason to fail.
  await ensureEntry(entry, (folder) => copy(place.dataDir, folder)).catch(() => {});
}

/** Unlike `fs.cp`, this keeps the owners. */
async function copy(from: string, to: string): Promise<void> {
  await runToEnd(['cp', '-pR', `${from}/.`, to], { env: process.env });
}
