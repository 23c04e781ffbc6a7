// How many drafts does a writer need as its word limit tightens?
// Run it with: npx tsx examples/rejections.ts [MODEL]
// The default model is "test", which writes filler, so its figures say nothing about a real one.
import { fileURLToPath } from 'node:url';
import { SimAgent } from 'sim-agent';

const plan = fileURLToPath(new URL('../plans/review.sexpr', import.meta.url));
const model = process.argv[2] ?? 'test';
const topics = ['tides', 'vaccines', 'inflation'];

console.log(`model: ${model}`);
for (const words of [120, 40, 10]) {
  let drafts = 0;
  let tainted = 0;
  for (const [seed, input] of topics.entries()) {
    const result = await new SimAgent({ plan, model, input, seed, params: { words } }).run();
    if (result.status !== 'completed') throw new Error(result.error ?? result.status);
    await SimAgent.replay(result.journal, { expect: result.digest });
    drafts += result.usage.byAgent.Writer?.calls ?? 0;
    if (result.taints.length > 0) tainted += 1;
  }
  console.log(
    `${words} words: ${(drafts / topics.length).toFixed(1)} drafts a topic, ${tainted} of ${topics.length} tainted`,
  );
}
