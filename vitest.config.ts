import { availableParallelism } from 'node:os';
import { basename } from 'node:path';
import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';

/** Integration files that take over a minute. Those that run a real model stand apart, so that they seldom overlap. */
const SLOW = [
  'likelihood',
  'judge-simulation',
  'simulations',
  'invariance',
  'real-model',
  'install',
  'docs',
  'programs',
  'vision',
  'optimize',
];

/** With no timings of an earlier run, Vitest starts small files last, and a slow one among them leaves a core idle. */
class SlowFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const sorted = await super.sort(files);
    const slow = SLOW.flatMap((name) =>
      sorted.filter(
        ({ project, moduleId }) => project.name === 'integration' && basename(moduleId) === `${name}.test.ts`,
      ),
    );
    return [...new Set([...slow, ...sorted])];
  }
}

const shared = {
  // Tests import the built package by its name, as a user does. Node loads it, not Vite.
  server: { deps: { external: [/\/dist\//] } },
  hookTimeout: 300_000,
  // Each of the many processes that tests start would read the extra certificates, and only npm needs them.
  env: { NODE_EXTRA_CA_CERTS: '', REGISTRY_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS ?? '' },
};

const nodeOnly = {
  ...shared,
  isolate: false,
  maxWorkers: availableParallelism() + 1,
  sequence: { groupOrder: 1 },
  testTimeout: 120_000,
};

export default defineConfig({
  test: {
    // Most tests wait for processes, so even two cores have room for two files at once.
    maxWorkers: Math.max(2, availableParallelism() - 1),
    sequence: { sequencer: SlowFirst },
    projects: [
      { test: { ...nodeOnly, name: 'unit', include: ['test/unit/**/*.test.ts'] } },
      { test: { ...nodeOnly, name: 'slow', include: ['test/slow/**/*.test.ts'] } },
      { test: { ...shared, name: 'integration', include: ['test/integration/**/*.test.ts'], testTimeout: 300_000 } },
      { test: { ...shared, name: 'papers', include: ['test/papers/**/*.test.ts'], testTimeout: 300_000 } },
    ],
  },
});
