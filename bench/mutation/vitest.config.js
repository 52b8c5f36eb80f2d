export default {
  test: {
    include: ['tests/unit/{checker,checker-model,fold,history,merge}.test.ts'],
    setupFiles: ['bench/mutation/no-shrinking.js'],
    testTimeout: 120_000,
  },
};
