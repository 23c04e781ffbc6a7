const FILLER = 'All work and no play. '.repeat(47);

// About 1 KB, and never the same twice.
export default ({ schema, activation }) =>
  schema ? `{"status":"fail","critique":"${activation} ${FILLER}"}` : `${activation} ${FILLER}`;
