import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Outstanding } from '../../harness/brokers/outstanding.ts';

test('takes what a plain list would, whatever the numbers', () => {
  const number = fc.oneof({ arbitrary: fc.nat(12), weight: 9 }, fc.constantFrom(2 ** 53, 2 ** 64, Infinity));
  const calls = fc.array(fc.tuple(fc.constantFrom('add', 'add', 'take', 'takeUpTo'), number), { size: 'medium' });
  const property = fc.property(calls, (calls) => {
    const outstanding = new Outstanding();
    let left = [];
    for (const [call, given] of calls) {
      const taken = left.filter((each) => each === given || (call === 'takeUpTo' && each < given));
      left = left.filter((each) => !taken.includes(each));
      if (call === 'add') {
        outstanding.add(given, -given);
        left.push(given);
      } else expect(outstanding[call](given)).toEqual(taken.sort((a, b) => a - b).map((each) => [each, -each]));
    }
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
