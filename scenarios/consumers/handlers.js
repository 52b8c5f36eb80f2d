// What the reference consumer can do with a message. Each is written once, for every broker.
import { calls } from './handlers/calls.js';
import { counters } from './handlers/counters.js';
import { dedupe } from './handlers/dedupe.js';
import { deferred } from './handlers/deferred.js';
import { recovery } from './handlers/recovery.js';
import { service } from './handlers/service.js';

/** @type {Record<string, import('./database.js').Handler | undefined>} */
export const handlers = { ...dedupe, ...counters, ...calls, ...deferred, ...service, ...recovery };
