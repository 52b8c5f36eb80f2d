// A mutant is dead at its first counterexample. Shrinking that would be most of the run.
import fc from 'fast-check';

fc.configureGlobal({ endOnFailure: true });
