import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    projects: [
      { test: { name: 'unit', include: ['tests/unit/**/*.test.ts'], testTimeout: 60_000 } },
      {
        // Real programs, under the runtime that ACKPROOF_RUNTIME names. A first use installs them, hence the long limits.
        test: {
          name: 'integration',
          include: ['tests/integration/**/*.test.ts'],
          testTimeout: 600_000,
          hookTimeout: 600_000,
        },
      },
      // The whole product through its command line, where the runtime makes no difference.
      {
        test: {
          name: 'end-to-end',
          include: ['tests/end-to-end/**/*.test.ts'],
          testTimeout: 600_000,
          hookTimeout: 600_000,
        },
      },
      // Needs Chromium, so .ci/run runs it and `npm test` does not.
      { test: { name: 'browser', include: ['tests/browser/**/*.test.ts'], testTimeout: 120_000 } },
      {
        // These need a Docker engine whatever the runtime, so `npm test` leaves them to CI.
        test: { name: 'engine', include: ['tests/engine/**/*.test.ts'], testTimeout: 600_000, hookTimeout: 600_000 },
      },
    ],
    maxWorkers: 2,
  },
});
