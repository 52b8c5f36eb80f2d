import { expect, it } from 'vitest';
import { effect } from '../../../harness/effects/settings.ts';

it('takes a bare kind, and expects the effect once', () => {
  expect(effect.parse({ name: 'call', http: null })).toEqual({ name: 'call', times: 1, http: { replies: [] } });
  expect(effect.parse({ name: 'mail', email: null })).toEqual({ name: 'mail', times: 1, email: {} });
});

it.each([
  [{}, /exactly one of/],
  [{ http: null, email: null }, /exactly one of/],
  [{ http: null, times: 0 }, /times/],
  [{ http: { method: 'get' } }, /never effects/],
  [{ http: { path: 'charges' } }, /must be a path/],
  [{ http: { replies: [{ headers: { a: 'b\r\nc: d' } }] } }, /one line/],
  [{ postgres: { query: ' ' } }, /empty/],
])('refuses %j', (settings, message) => {
  expect(effect.safeParse({ name: 'a', ...settings }).error?.message).toMatch(message);
});
