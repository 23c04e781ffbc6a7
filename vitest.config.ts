import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

// Tests import the built package by its name, as a user does. Node loads it, not Vite.
const shared = { server: { deps: { external: [/\/dist\//] } }, hookTimeout: 300_000 };

export default defineConfig({
  test: {
    // Most tests wait for processes, so even two cores have room for two files at once.
    maxWorkers: Math.max(2, availableParallelism() - 1),
    projects: [
      // Each of the many processes that these start would read the extra certificates, and none needs them.
      {
        test: {
          ...shared,
          name: 'unit',
          isolate: false,
          maxWorkers: availableParallelism() + 1,
          sequence: { groupOrder: 1 },
          include: ['test/unit/**/*.test.ts'],
          testTimeout: 120_000,
          env: { NODE_EXTRA_CA_CERTS: '' },
        },
      },
      { test: { ...shared, name: 'integration', include: ['test/integration/**/*.test.ts'], testTimeout: 300_000 } },
      { test: { ...shared, name: 'papers', include: ['test/papers/**/*.test.ts'], testTimeout: 300_000 } },
    ],
  },
});
