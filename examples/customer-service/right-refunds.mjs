// What counts is the state at the end, and not what was said.
export default ({ result: { state }, gold }) => {
  const refunded = Object.keys(state).filter((order) => state[order].refunded);
  return { score: refunded.sort().join() === gold.join(), answer: refunded };
};
