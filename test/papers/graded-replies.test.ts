import { describe, expect, test } from 'vitest';
import { gradeRows, loadGraded, measureAgreement } from '../support/graded.mjs';
import { study } from '../support/study.ts';

/** The lines whose verdicts are wrong, as a model that read each of them found. They are turned over. */
const WRONG_VERDICTS = {
  // The answer is 6√2, and the gold 6.
  zeroeval: [144],
  gaokao: [
    // Several labels where one is right.
    ...[107, 142, 212, 272, 312, 323, 344, 377, 379, 384, 393, 462, 476, 551, 611, 1111, 1498],
    // The reply says that no option is right.
    ...[260, 925, 1047],
  ],
  // An inequality for the same interval, twice; an equal complex number; and a reply that loops and never answers.
  'qwen-math': [133, 1018, 761, 577],
  // The reply picks the gold.
  'mmlu-pro': [1771],
  // Right antiderivatives.
  'reasoning-gym': [383, 883, 1632],
};

describe.each([
  ['zeroeval', 99],
  ['gaokao', 99],
  ['math-free', 97],
  ['qwen-math', 99.3],
  ['gsm8k-free', 99.3],
  ['mmlu-pro', 99.3],
  ['reasoning-gym', 98.5],
  ['evouna', 92],
])('the published replies of %s', (name, least) => {
  let graded;
  const grade = async () => {
    const given = loadGraded(name).map((row) => ({
      ...row,
      published: row.right,
      right: row.right !== (WRONG_VERDICTS[name] ?? []).includes(row.id),
    }));
    graded ??= gradeRows(given, study().path('graded'));
    const { rows, reports } = await graded;
    return { all: rows, rows: rows.filter(({ mark }) => mark), reports };
  };

  test(`agree with their verdicts in at least ${least}% of the rows`, async () => {
    const { all, rows } = await grade();
    expect(measureAgreement(rows)).toBeGreaterThanOrEqual(least);
    expect(all.length - rows.length).toBeLessThanOrEqual(name === 'qwen-math' ? 5 : 0);
    const uncorrected = rows.map((row) => ({ ...row, right: row.published }));
    expect(measureAgreement(uncorrected)).toBeGreaterThanOrEqual(name === 'gaokao' ? 98.6 : least);
  });

  test('have their true mean within half a point of the range', async () => {
    const { rows, reports } = await grade();
    const summaries = reports.map(({ variants }) => variants[0].scores.s);
    const [low, high] = [0, 1].map(
      (end) => summaries.reduce((sum, each) => sum + each.range[end] * each.rows, 0) / rows.length,
    );
    for (const verdict of ['right', 'published']) {
      const mean = rows.filter((row) => row[verdict]).length / rows.length;
      expect(Math.max(low - mean, mean - high)).toBeLessThanOrEqual(0.005);
    }
  });

  // People accept a paraphrase there, which no rule can tell from a wrong answer.
  if (name === 'evouna') return;

  test('are doubtful in at most 3% of the rows, and in four of five errors', async () => {
    const { rows, reports } = await grade();
    const doubtful = reports.reduce((sum, { variants }) => sum + variants[0].scores.s.doubtful, 0);
    const errors = rows.filter(({ mark, right }) => mark.score !== Number(right));
    expect(doubtful).toBeLessThanOrEqual(0.03 * rows.length);
    expect(errors.filter(({ mark }) => mark.other !== null).length).toBeGreaterThanOrEqual(0.8 * errors.length);
  });
});
