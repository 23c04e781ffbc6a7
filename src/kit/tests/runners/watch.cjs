// Runs run.cjs in a process of its own, and exits with 0 only if that reports that the tests passed.
// The report stands between two copies of a random word, so neither an exit code nor a printed text can pass for it.

const { spawn } = require('node:child_process');
const { randomUUID } = require('node:crypto');
const { writeSync } = require('node:fs');
const { join, sep } = require('node:path');
const { pathToFileURL } = require('node:url');

const KEPT_CHARACTERS = 64 * 1024;
const SHOWN_CHARACTERS = 600;
const EXITED = 'The program exited';

const word = randomUUID();
const flags = ['--no-warnings', '--random-seed=1', `--test-reporter=${pathToFileURL(join(__dirname, 'reporter.cjs'))}`];
const child = spawn(process.execPath, [...flags, join(__dirname, 'run.cjs'), process.argv[2]], {
  stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
});
/** The end of what came on each of the child's descriptors. */
const tails = { 1: '', 2: '', 3: '' };

function findReport() {
  const parts = tails[3].split(word);
  return parts.length > 2 ? parts[1] : undefined;
}

function finish(reason) {
  writeSync(1, reason.replaceAll(`${pathToFileURL(process.cwd())}/`, '').replaceAll(process.cwd() + sep, ''));
  process.exit(reason === '' ? 0 : 1);
}

child.stdin.end(word);
for (const descriptor of [1, 2, 3]) {
  child.stdio[descriptor].setEncoding('utf8').on('data', (text) => {
    tails[descriptor] = (tails[descriptor] + text).slice(-KEPT_CHARACTERS);
    const report = findReport();
    if (report !== undefined && !report.startsWith(EXITED)) finish(report);
  });
}
child.on('close', (code, signal) => {
  if (signal) finish(`The program was killed by ${signal}, before its tests had finished.`);
  const report = findReport() ?? `${EXITED} early, with code ${code}, before its tests had finished.`;
  // After an exit, what was printed is all that tells why.
  const printed = (tails[1] + tails[2]).trim().slice(-SHOWN_CHARACTERS);
  finish(printed === '' ? report : `${report}\nIt printed:\n${printed}`);
});
