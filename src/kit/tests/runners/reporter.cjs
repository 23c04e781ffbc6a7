// Hands the events of node:test to run.cjs, and prints nothing.

const { Transform } = require('node:stream');

module.exports = new Transform({
  writableObjectMode: true,
  transform(event, _, next) {
    require.main.exports.noteTestEvent(event);
    next();
  },
});
