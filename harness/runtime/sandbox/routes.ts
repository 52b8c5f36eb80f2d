import { readFileSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { allowedRange } from './names.ts';
import type { Namespace } from './namespace.ts';

// These routes make a TCP connection succeed where something listens, and hang in SYN_SENT everywhere else. Hanging, it
// can be read from /proc with its destination. Refused, it would be gone at once.

/** Puts table 100 ahead of the kernel's table of local addresses, for TCP. */
const ownTableFirst = ['rule add pref 2 ipproto tcp lookup 100', 'rule add pref 3 lookup local', 'rule del pref 0'];

const ipv4 = [
  'link set lo up',
  // With no address but 127.0.0.1, glibc takes the machine to have no IPv4, and fails some look-ups.
  'address add 127.0.0.2/8 dev lo',
  `route add local ${allowedRange} dev lo table local`,
  // The kernel refuses a connection only if it came by a route of the type `local`, and this one is `unicast`.
  // A listener on 0.0.0.0 does not catch the connections to other machines, since it cannot reply from their addresses.
  'route add default dev lo src 127.0.0.1 table 100',
  ...ownTableFirst,
];

const ipv6 = [
  // TCP ignores what comes to an anycast address.
  'route add anycast default dev lo',
  // A refusal sent to ::1 names the interface to leave by, which no packet of a real socket does.
  'rule add pref 1 oif lo ipproto tcp blackhole',
  ...ownTableFirst,
];

export async function setUpRoutes(namespace: Namespace): Promise<void> {
  await namespace.ip(4, ipv4);
  if (hasIPv6(namespace)) await namespace.ip(6, ipv6);
}

/** Makes another machine's address one that can be listened on. */
export function adoptAddress(namespace: Namespace, address: string): Promise<void> {
  return isIPv6(address)
    ? namespace.ip(6, [
        `address replace ${address} dev lo nodad`,
        `route replace local ${address} dev lo src ::1 table 100`,
      ])
    : namespace.ip(4, [`route replace local ${address} dev lo table local`]);
}

function hasIPv6(namespace: Namespace): boolean {
  try {
    return readFileSync(`${namespace.proc}/net/if_inet6`).length > 0;
  } catch {
    return false;
  }
}
