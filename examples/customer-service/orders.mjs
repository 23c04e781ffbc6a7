// Each row brings its own state.
export default ({ input }) => input.orders;
