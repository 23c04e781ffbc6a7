// Prepares a program for the runner of Node, which has no parser to do this with. Every line keeps its number.

import { sha256 } from '../../base/hash.js';
import type { JsonObject } from '../../base/json.js';
import { scanLines } from '../../replies/code/lines.js';
import { listFunctions, listUsedNames, type Statement, splitStatements } from '../../replies/code/statements.js';
import type { Program } from './program.js';

const ONE_LINE_IMPORT =
  /^(?:import (?:\* as )?([^'"]+) from |(?:const|let|var) ([^=]+)= *require\()['"](?:node:)?([^'"]+)['"]\)?(?:\.strict)?;? *$/;

/** Adds a last statement, which tells the runner that it was reached and hands over the tests that nothing calls. */
export function prepareForNode({ text, layout }: Program): { text: string; layout: JsonObject } {
  const lines = dropRepeatedImports(text.split('\n'));
  const [first, last] = layout.tests;
  const tests = splitStatements(scanLines(lines.slice(first - 1, last), 'node'));
  const code = splitStatements(scanLines(lines.toSpliced(first - 1, last - first + 1), 'node'));
  const uncalled = listUncalled(tests);
  const functions = [...new Set(listFunctions(code))];
  const candidate = layout.entryPoint ?? (functions.length === 1 ? functions[0] : undefined);
  // Code that ends in "if (false)" must not take the first test for its body.
  const opening = lines.findIndex((line, at) => at >= first - 1 && /^[\w(]/.test(line));
  const isFirst = lines.slice(first - 1, opening).every((line) => /^\s*(?:$|\/[/*]|\*)/.test(line));
  if (opening > 0 && isFirst) lines[opening] = `;${lines[opening]}`;
  // No program can hold its own hash.
  const token = sha256(text);
  const handed = `'${token}', { ${uncalled.join(', ')} }, ${candidate ? `() => ${candidate}` : 'null'}`;
  return {
    text: `${lines.join('\n')}\n;globalThis[Symbol.for('sim-agent.end')](${handed});\n`,
    layout: { ...layout, token, hasUncalled: uncalled.length > 0, hasTests: uncalled.length > 0 || tests.some(acts) },
  };
}

/** The code and its tests may both import `assert`, and JavaScript allows a name to be declared only once. */
function dropRepeatedImports(lines: string[]): string[] {
  const seen = new Set<string>();
  return lines.map((line) => {
    const [, imported, required, source] = (line.length < 300 && ONE_LINE_IMPORT.exec(line)) || [];
    if (!source) return line;
    const key = `${(imported ?? required)?.replaceAll(' ', '')} ${source.replace(/\/strict$/, '')}`;
    if (seen.has(key)) return '';
    seen.add(key);
    return line;
  });
}

function listUncalled(tests: Statement[]): string[] {
  const mentions = new Map<string, number>();
  for (const { lines } of tests) {
    const names = lines.flatMap(({ bare }) =>
      /^(?:module\.)?exports?\b *[.={]/.test(bare) ? [] : bare.split(/[^\w$]+/),
    );
    for (const name of names) mentions.set(name, (mentions.get(name) ?? 0) + 1);
  }
  const asserting = tests.filter((each) => each.kind !== 'import' && listUsedNames([each]).has('assert'));
  return tests.flatMap((statement) => {
    const [name = ''] = statement.names;
    // Whatever its name, a function with an assert is a test if it comes last, or nothing else has one.
    const isTestByPlace = statement === asserting.at(-1) && (statement === tests.at(-1) || asserting.length === 1);
    const isTest = statement.kind === 'function' && (/^(?:check$|test)/.test(name) || isTestByPlace);
    return isTest && mentions.get(name) === 1 ? [name] : [];
  });
}

/** A declaration acts if it holds an assertion, or shares its line with a call. */
function acts({ kind, lines }: Statement): boolean {
  const action = kind === 'other' ? /\(|\bthrow\b/ : /\b(?:assert[\w.]*|test)\(|; *(?!const |let |var )[\w.]+ *\(/;
  return kind !== 'function' && lines.some(({ bare }) => action.test(bare));
}
