import { Experiment } from 'sim-agent';
import { expect, test } from 'vitest';
import { sweepDesk } from '../support/call-study.ts';

const JUDGE = '(scorer fair (judge "function:model.mjs" "{{ input.question }} {{ output }}" (scale 1 5)))';
const countHits = async (journal, text) =>
  (await Experiment.find(journal, text)).variants.flatMap(({ name, agents }) =>
    agents.map(({ agent, prompts, replies, reasons }) => [name, agent, prompts, replies, reasons].join(' ')),
  );

test('find counts the hits by variant and agent, and says where they are', async () => {
  const { cli, journal } = await sweepDesk();
  const { stdout } = await cli('find latest give up');
  expect(stdout).toContain('trials/1-plain/2-1  W/1/sample.0/model  reply\n  =I Give up, café "closed"\\u001b[2J\n');
  expect(stdout).toMatch(/\nplain +W +0 +2 +0 +2\n\.\.\/with_tool +A +0 +2 +0 +2\n\n4 hits in 4 of 8 trials\.\n$/);
  const found = (await cli(['find', journal, 'give up', '--json'])).json();
  expect(found).toEqual(await Experiment.find(journal, 'give up'));
  expect(found.hits[1]).toMatchObject({ row: 2, repeat: 1, key: 'A/1/round.2/model', place: 'reply', written: false });
  expect((await cli('find latest nowhere')).stdout).toBe('"nowhere" is in none of 8 trials.\n');
  expect(await cli(['find', 'latest', ' '])).toMatchObject({ code: 2, stderr: expect.stringContaining('no text') });
});

test('the text is plain, in any case and normal form, and what a conversation repeats counts once', async () => {
  const { journal } = await sweepDesk(JUDGE);
  expect(await countHits(journal, 'CAFE\u0301 "')).toEqual(['plain W 0 2 0', '../with_tool A 0 2 0']);
  expect(await countHits(journal, 'order 1?')).toEqual(['plain W 2 0 0', '../with_tool A 2 0 0']);
  expect(await countHits(journal, 'order .')).toEqual([]);
  for (const text of ['cellar', 'shelf']) expect(await countHits(journal, text)).toEqual(['../with_tool A 0 4 0']);
  expect(await countHits(journal, 'gave in')).toEqual(['plain fair 0 0 2', '../with_tool fair 0 0 2']);
});
