import { Experiment } from 'sim-agent';
import { expect, test } from 'vitest';
import { replyCases, scoreReplies } from '../support/scoring.ts';

const cases = replyCases('readings');

test.each([...new Set(cases.map(({ scorer }) => scorer))])('%s grades each case, and replays', async (scorer) => {
  const rows = cases.filter((each) => each.scorer === scorer);
  const { marks, report } = await scoreReplies(rows, `(scorer s ${scorer})`);
  const misread = rows
    .map((row, at) => ({ ...row, found: marks[at] }))
    .filter(({ score, doubt, orDoubtful, found }) =>
      orDoubtful
        ? found.score !== score && found.doubt?.score !== score
        : found.score !== score || found.doubt?.cause !== doubt,
    );
  expect(misread.map((each) => JSON.stringify(each))).toEqual([]);
  expect((await Experiment.replay(report.journal)).digest).toBe(report.digest);
});
