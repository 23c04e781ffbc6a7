// The worker and critic loop in Mastra, as a nested workflow that repeats, with its LibSQL store.
import { setMaxListeners } from 'node:events';
import { Mastra } from '@mastra/core/mastra';
import { createStep, createWorkflow } from '@mastra/core/workflows';
import { LibSQLStore } from '@mastra/libsql';
import { z } from 'zod';
import model from '../loop/model.mjs';

// Mastra adds an abort listener for each round of a nested workflow, and Node warns of the eleventh.
setMaxListeners(Number.POSITIVE_INFINITY);

const calls = Number(process.argv[3]);
let made = 0;
const ask = async (content, activation, schema = null) =>
  ++made && model({ messages: [{ role: 'user', content }], activation, schema });

const state = z.object({
  round: z.number(),
  draft: z.string().optional(),
  status: z.string().optional(),
  critique: z.string().optional(),
});
const shapes = { inputSchema: state, outputSchema: state };
const writer = createStep({
  id: 'writer',
  ...shapes,
  execute: async ({ inputData: { round, critique = '' } }) => ({
    round: round + 1,
    draft: await ask(`Try ${round + 1}. ${critique}`, round + 1),
  }),
});
const editor = createStep({
  id: 'editor',
  ...shapes,
  execute: async ({ inputData: { round, draft } }) => ({
    round,
    ...JSON.parse(await ask(`Judge this: ${draft}`, round, {})),
  }),
});
const review = createWorkflow({ id: 'review', ...shapes })
  .dowhile(
    createWorkflow({ id: 'round', ...shapes })
      .then(writer)
      .then(editor)
      .commit(),
    async ({ inputData: { status, round } }) => status === 'fail' && round < calls / 2,
  )
  .commit();

const mastra = new Mastra({
  workflows: { review },
  storage: new LibSQLStore({ url: 'file:mastra.db' }),
  logger: false,
  telemetry: { enabled: false },
});
await (await mastra.getWorkflow('review').createRunAsync()).start({ inputData: { round: 0 } });
if (made !== calls) throw new Error(`The loop made ${made} calls.`);
