import type { Sighting, Step } from '../../../wire/protocol.ts';
import type { Api } from '../protocol/api.ts';
import { errorName } from '../protocol/errors.ts';
import type { Ledger } from './ledger.ts';
import type { Roster } from './roster.ts';

export interface Position {
  topic: string;
  partition: number;
  offset: number;
}

/** One connection of one process. */
export interface Link {
  readonly by: string;
  readonly ledger: Ledger;
  readonly roster: Roster;
  /** Where it fetches, by `partitionKey`. Within a fetch session a request names only what has changed. */
  readonly positions: Map<string, Position>;
  /** How many of its offset commits have no answer yet, and the last offset that it sent, by `commitKey`. */
  readonly committing: { underWay: number; offsets: Map<string, number> };
  open: boolean;
}

/** What a request shows, and what its response will. */
export interface Exchange<Response> {
  sightings?: Sighting[];
  answered?(response: Response): Sighting[] | void;
}

/** Follows one kind of request. */
export interface Follower<Request = unknown, Response = unknown> {
  api: Api<Request, Response>;
  follow(request: Request, link: Link): Exchange<Response>;
}

export function follower<Request, Response>(
  api: Api<Request, Response>,
  follow: (request: Request, link: Link) => Exchange<Response>,
): Follower {
  return { api, follow };
}

export function reply(step: Step, errorCode: number): Sighting {
  return errorCode ? { saw: 'reply', step, error: errorName(errorCode) } : { saw: 'reply', step };
}
