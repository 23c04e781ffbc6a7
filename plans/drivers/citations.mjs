// Rejects a paper that cites an experiment which the log does not have, as exp_7, [exp-007] or "Experiment 7".
// A citation may go on as a list, like "Experiments 7 and 8" or [exp_1, 9]. "The experiment 3 times" is none.
const CITATION =
  /\[exp\\?[_-]\d+(?:, ?\d+)+\]|\bexperiments \d+(?:(?:,| and|, and) \d+)*|\bexp(?:eriment)?(?:\\?_|-|\.? ?#?)\d+\b(?! times)/gi;

export default ({ draft, input }) => {
  const cited = (draft.match(CITATION) ?? [])
    .flatMap((text) => text.match(/\d+/g))
    .map((number) => `exp_${Number(number)}`);
  const logged = input.experiments.map(({ id }) => id);
  const unknown = [...new Set(cited)].filter((id) => !logged.includes(id));
  return unknown.length === 0
    ? { status: 'ok' }
    : { status: 'fail', critique: `The log has no ${unknown.join(', ')}. It has: ${logged.join(', ') || 'nothing'}.` };
};
