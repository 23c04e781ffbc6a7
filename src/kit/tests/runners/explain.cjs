// Puts an error into words, with only those frames that are the program's own.

const { readFileSync } = require('node:fs');
const { basename, resolve } = require('node:path');
const { inspect, types } = require('node:util');

const MAX_FRAMES = 6;
const MAX_MESSAGE_CHARACTERS = 800;
const MAX_LINE_CHARACTERS = 200;

const PROGRAM = resolve(process.argv[2]);
const SOURCE = readFileSync(PROGRAM, 'utf8');
/** Without the statement that was added at the end. */
const LINES = SOURCE.split('\n').slice(0, -2);
const PLACE = new RegExp(`${basename(PROGRAM)}:(\\d+)`, 'g');

/** The program's lines in a stack, from the innermost out. */
function listLines(stack) {
  return [...String(stack).matchAll(PLACE)].map(([, line]) => Number(line)).filter((line) => line <= LINES.length);
}

function describeLines(message, lines) {
  const quote = (line) => LINES[line - 1].trim().replace(/^;/, '').slice(0, MAX_LINE_CHARACTERS);
  const places = [...new Set(lines)].slice(0, MAX_FRAMES).map((line) => `  line ${line}: ${quote(line)}`);
  return [message.trim().slice(0, MAX_MESSAGE_CHARACTERS), ...places].join('\n');
}

function explain(error) {
  if (!types.isNativeError(error) && !(error instanceof Error)) return describeLines(`Thrown: ${inspect(error)}`, []);
  const message = String(error.message).replace(/\nRequire stack:.*| imported from .*/s, '');
  return describeLines(`${error.name}: ${message}`, listLines(error.stack));
}

module.exports = { PROGRAM, SOURCE, LINES, listLines, describeLines, explain };
