export default {
  test: { include: ['tests/unit/{checker,checker-model,fold}.test.ts'], testTimeout: 120_000 },
};
