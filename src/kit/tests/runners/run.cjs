// Runs a program, and then those of its tests that nothing has called. Reports to watch.cjs.

const { readFileSync, writeSync } = require('node:fs');
const { createRequire } = require('node:module');
const { basename, dirname } = require('node:path');
const { pathToFileURL } = require('node:url');
const { format } = require('node:util');
const { promiseHooks } = require('node:v8');
const { compileFunction } = require('node:vm');
const { PROGRAM, SOURCE, LINES, listLines, describeLines, explain } = require('./explain.cjs');
const layout = require('./layout.json');

const NO_TESTS = 'The program has no tests, so nothing can pass. Put tests after the code.';
const UNSETTLED = 'The program did not reach its end: it waits for a promise that never settles.';

const word = readFileSync(0, 'utf8');
const leave = process.reallyExit.bind(process);
const state = { isAtEnd: false, isDone: false, isIdle: false, hasOwnFailure: false, ended: 0, passed: 0 };
/** For each promise that waits for another, where it was made. */
const waiting = new Map();

/** An empty reason is a pass. */
function report(reason) {
  writeSync(3, word + reason + word);
  leave(0);
}

function isIn(part, line) {
  const [first, last] = layout[part];
  return first <= line && line <= last;
}

function listCallers() {
  return listLines(new Error().stack);
}

function isCalledByCode() {
  return isIn('code', listCallers()[0]);
}

/** Whether the tests spell out this exit, with no statement after it. */
function isOwnEnd(callers) {
  const isLast = state.isAtEnd || !LINES.slice(callers.at(-1)).some((line) => /^;?[\w(]/.test(line));
  const isOfTests = layout.trustsTests && callers.length > 0 && callers.every((line) => isIn('tests', line));
  return isOfTests && isLast && LINES[callers[0] - 1].includes('process.exit(');
}

function exit(code = process.exitCode ?? 0) {
  const callers = listCallers();
  const hasPendingTests = layout.hasUncalled || process.moduleLoadList.includes('NativeModule test');
  if (Number(code) === 0 && layout.hasTests && isOwnEnd(callers) && !hasPendingTests) report('');
  report(describeLines(`The program exited early, with code ${code}, before its tests had finished.`, callers));
}

function noteTestEvent({ type, data }) {
  const isOfCode = String(data?.file).endsWith(basename(PROGRAM)) && isIn('code', data.line);
  if (type === 'test:fail' && isOfCode) state.hasOwnFailure = true;
  if (isOfCode || !/^test:(?:pass|fail)$/.test(type)) return;
  state.ended++;
  if (data.skip || data.todo) return;
  if (type === 'test:pass') {
    if (data.details?.type !== 'suite') state.passed++;
    return;
  }
  const { error } = data.details;
  report(`The test "${data.name}" failed. ${error.cause instanceof Error ? explain(error.cause) : error.message}`);
}

/** Node just ends when nothing is left to do, even if a test still awaits something. */
function watchPromises() {
  promiseHooks.onInit((promise, parent) => {
    if (!parent) return;
    const [place, limit] = [{}, Error.stackTraceLimit];
    Error.stackTraceLimit = 5;
    Error.captureStackTrace(place);
    Error.stackTraceLimit = limit;
    waiting.set(promise, place);
  });
  promiseHooks.onSettled((promise) => waiting.delete(promise));
}

function findWaitingLine() {
  // The loser of a race may wait for ever.
  const stacks = [...waiting.values()].map(({ stack }) => stack).filter((stack) => !/\.(?:race|any) \(/.test(stack));
  return stacks.map((stack) => listLines(stack)[0]).find((line) => isIn('tests', line));
}

function findProblem() {
  const line = findWaitingLine();
  if (line || !state.isDone) return describeLines(UNSETTLED, line ? [line] : []);
  if (Number(process.exitCode ?? 0) !== 0 && !state.hasOwnFailure)
    return `The program exited with code ${process.exitCode}.`;
  return !layout.hasTests || (state.ended > 0 && state.passed === 0) ? NO_TESTS : '';
}

/** Sees each event before any listener of the program does, and cannot be removed as a listener can. */
function watchProcess() {
  const emit = process.emit.bind(process);
  process.emit = (name, ...values) => {
    if (name === 'uncaughtExceptionMonitor' || name === 'unhandledRejection') report(explain(values[0]));
    if (name === 'beforeExit') state.isIdle = true;
    if (name !== 'exit' || !state.isIdle) return emit(name, ...values);
    const problem = findProblem();
    try {
      if (!problem) emit(name, ...values);
    } catch (error) {
      report(explain(error));
    }
    report(problem || findProblem());
  };
  process.exit = exit;
  // Node's own only prints, so tests that use it could never fail.
  console.assert = (condition, ...message) => {
    if (!condition && !isCalledByCode())
      report(describeLines(`Assertion failed. ${format(...message)}`, listCallers()));
  };
}

/** The code under test is treated as if it were imported, and the tests as the main module. */
function makeModuleScope() {
  const module = { exports: {}, filename: PROGRAM };
  const require = createRequire(PROGRAM);
  Object.defineProperty(require, 'main', { get: () => (isCalledByCode() ? undefined : module) });
  process.argv = Object.defineProperty([process.execPath], 1, {
    get: () => (isCalledByCode() ? __filename : PROGRAM),
    enumerable: true,
  });
  return { require, module, exports: module.exports, __filename: PROGRAM, __dirname: dirname(PROGRAM) };
}

/** As CommonJS if it can be, and otherwise as an ES module that has `require` too. */
async function load() {
  const scope = makeModuleScope();
  let script;
  try {
    script = compileFunction(SOURCE, Object.keys(scope), { filename: PROGRAM });
  } catch (scriptError) {
    Object.assign(globalThis, scope);
    // Only the script's error has a line.
    return import(pathToFileURL(PROGRAM)).catch((error) => {
      throw error?.message === scriptError.message ? scriptError : error;
    });
  }
  if (!/\bimport\(/.test(SOURCE)) return void script.apply(scope.exports, Object.values(scope));
  // A compiled function cannot import.
  Object.assign(globalThis, scope);
  await import(pathToFileURL(PROGRAM));
}

async function runProgram() {
  let handed;
  globalThis[Symbol.for('sim-agent.end')] = (token, uncalled, getCandidate) => {
    if (token !== layout.token) return;
    handed = { uncalled, getCandidate };
    state.isAtEnd = true;
  };
  await load();
  if (!handed) report('The program returned early, before its tests had finished.');
  for (const [name, test] of Object.entries(handed.uncalled)) {
    const given = name === 'check' && test.length === 1 && handed.getCandidate ? [handed.getCandidate()] : [];
    if (given.length < test.length)
      report(`The tests define ${name}, but nothing calls it. Add a line that does: ${name}(...)`);
    if ((await test(...given)) === false) report(`The test ${name} returned false.`);
  }
  state.isDone = true;
}

module.exports = { noteTestEvent };
watchProcess();
watchPromises();
runProgram().catch((error) => report(explain(error)));
