// Rejects a paper that cites an experiment which the log does not have, as exp_7, [exp-007] or "Experiment 7".
export default ({ draft, input }) => {
  const cited = [...draft.matchAll(/\bexp(?:eriment)?(?:\\?_|-|\.? ?#?)(\d+)/gi)].map(
    ([, number]) => `exp_${Number(number)}`,
  );
  const logged = input.experiments.map(({ id }) => id);
  const unknown = [...new Set(cited)].filter((id) => !logged.includes(id));
  return unknown.length === 0
    ? { status: 'ok' }
    : { status: 'fail', critique: `The log has no ${unknown.join(', ')}. It has: ${logged.join(', ') || 'nothing'}.` };
};
