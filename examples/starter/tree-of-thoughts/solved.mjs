// With a goal stage, a search has an output only if it reached the goal.
export default ({ output }) => output !== null;
