export default ({ input }) => input.answer;
