export default ({ input, params }) => input[params.column];
