// What it costs to use a record, beside what it cost to make it.
import { readFileSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { SimAgent } from '../dist/index.js';
import { here, inProcess, inScratch, median, report } from './measure.mjs';

export async function replay(journal) {
  await SimAgent.replay(journal);
}

export async function resume(journal) {
  const { usage } = await SimAgent.resume(journal);
  if (usage.liveCalls !== 1) throw new Error(`The resume made ${usage.liveCalls} calls.`);
}

export default async function measure() {
  const ratios = { replay: [], resume: [] };
  for (let round = 0; round < 3; round++) {
    await inScratch((dir) => {
      const { ms, value: journal } = inProcess(here('calls.mjs'), 'runLoop', dir, 100_000);
      ratios.replay.push(inProcess(import.meta.url, 'replay', journal).ms / ms);
      const file = join(journal, 'events.jsonl');
      truncateSync(file, readFileSync(file).lastIndexOf('"type":"outcome"'));
      ratios.resume.push(inProcess(import.meta.url, 'resume', journal).ms / ms);
    });
  }
  report('replaying 100,000 calls, against running them', median(ratios.replay), { atMost: 1.5 });
  report('resuming with one call left, against running them', median(ratios.resume), { atMost: 1.5 });
}
