// A script that stands in for a model, so that the study runs anywhere. It slips in two tries of five,
// and judges its own work by the toss of a coin.
export default ({ input, schema, seed }) => {
  if (schema)
    return JSON.stringify(seed % 2 === 0 ? { status: 'ok' } : { status: 'revise', critique: 'Check it again.' });
  const [groups, each, lost] = input.question.match(/\d+/g).map(Number);
  const slip = seed % 5 < 2 ? 10 * (1 + (seed % 7)) : 0;
  return `${groups} × ${each} = ${groups * each + slip}, less ${lost}.\nAnswer: ${groups * each + slip - lost}`;
};
