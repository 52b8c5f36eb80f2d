// A process of its own that reads from the harness what it has made. The pipe closes when the harness ends, even by
// SIGKILL, and what is still listed then is removed.
import { spawnSync } from 'node:child_process';
import { rm } from 'node:fs/promises';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { removeLabelled } from './containers/labelled.js';
import { Family } from './family.js';

/**
 * @typedef {object} Leftover
 * @property {import('./family.js').Origin} [tree]
 * @property {string} [label] Of containers, volumes and networks.
 * @property {string} [mount]
 * @property {string} [folder]
 */

// What stops every process of a job must not stop the one that cleans up after it.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => {});

/** @type {Map<number, Leftover>} */
const leftovers = new Map();
for await (const line of createInterface({ input: process.stdin })) {
  try {
    /** @type {unknown} */
    const message = JSON.parse(line);
    const { id, leftover } = /** @type {{ id: number, leftover?: Leftover }} */ (message);
    if (leftover) leftovers.set(id, leftover);
    else leftovers.delete(id);
  } catch {
    // The harness was killed in the middle of its last line.
  }
}

// Each kind keeps the next one in use.
await removeEach(({ tree }) => tree && new Family(tree).dispose());
await removeEach(({ label }) => label && removeFromEngine(label));
await removeEach(({ mount }) => mount && spawnSync('umount', ['--lazy', mount]));
await removeEach(({ folder }) => folder && rm(folder, { recursive: true, force: true, maxRetries: 3 }));

/**
 * More than once, since the engine may still be carrying out the harness's last requests.
 * @param {string} label
 */
async function removeFromEngine(label) {
  for (const wait of [0, 500, 1500]) await sleep(wait).then(() => removeLabelled(label).catch(() => {}));
}

/** @param {(leftover: Leftover) => unknown} remove */
function removeEach(remove) {
  return Promise.allSettled([...leftovers.values()].map(remove));
}
