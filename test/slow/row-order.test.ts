// A sweep runs its rows in a seeded order, and reports them in that of the file.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { Experiment } from 'sim-agent';
import { expect, test } from 'vitest';
import { promptOf } from '../support/study.ts';
import { experiment, jsonl, ONE, planAsking, range } from '../support/sweeps.ts';

/** The model gets the first half of the file right, and the rest wrong. `asked` has the rows' positions as they ran. */
function sortedByDifficulty(rows) {
  const user = experiment(`(dataset "rows.jsonl" (id n) (gold answer)) ${ONE} (scorer right (match number))`, {
    'rows.jsonl': jsonl(range(rows, (n) => ({ n, position: n, answer: 1 }))),
    'plan.sexpr': planAsking('{{ input.position }}'),
  });
  const asked = [];
  const model = (request) => {
    asked.push(Number(promptOf(request)));
    return asked.at(-1) < rows / 2 ? '1' : '0';
  };
  return { asked, model, sweep: (options) => user.sweep(model, { jobs: 1, ...options }) };
}

const meanOf = ({ variants }) => variants[0].scores.right.mean;
const sorted = (positions) => positions.toSorted((left, right) => left - right);
const readTable = ({ journal }) => parse(readFileSync(join(journal, 'trials.csv')), { columns: true });

// Above 4,096 rows the file is cut into strata, and 4,500 rows make those unequal.
test.each([400, 4500])('half of %i rows have a mean near the whole one, and a resume runs the rest', async (rows) => {
  const { asked, model, sweep } = sortedByDifficulty(rows);
  const stop = new AbortController();
  const half = await sweep({ signal: stop.signal, onProgress: ({ done }) => done >= rows / 2 && stop.abort() });
  expect(half.unfinished).toBe(rows / 2);
  expect(Math.abs(meanOf(half) - 0.5)).toBeLessThan(0.07);

  const whole = await Experiment.resume(half.journal, { model });
  expect([whole.status, meanOf(whole)]).toEqual(['completed', 0.5]);
  expect(sorted(asked)).toEqual(range(rows));
  expect(readTable(whole).map(({ row }) => Number(row))).toEqual(range(rows));
});

test('the same seed gives the same order, and another seed another', async () => {
  const findOrder = async (seed) => (await sortedByDifficulty(30).sweep({ seed })).prompts.map(Number);
  const [first, again, other] = [await findOrder(1), await findOrder(1), await findOrder(2)];
  expect(again).toEqual(first);
  expect(other).not.toEqual(first);
  expect([sorted(first), sorted(other)]).toEqual([range(30), range(30)]);
});
