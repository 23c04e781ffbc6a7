// The statements at the margin of a block of code, and the names that each one declares and uses.

import type { Line } from './lines.js';

export interface Statement {
  /** A class counts as a function. */
  kind: 'function' | 'import' | 'value' | 'other';
  names: string[];
  lines: Line[];
}

const NAME = /[\p{L}_$][\p{L}\p{N}_$]*/gu;
const DECLARED = /^(?:(?:export|default|async) +)*(?:def |class |function\b *\*?) *([\p{L}\p{N}_$]+)/u;
const ASSIGNED = /^(?:export +)?(?:(?:const|let|var) +)?([\p{L}\p{N}_$, {}[\]]+)(?::[^=]+)?=(?!=)(.*)/u;
const FUNCTION_VALUE = /^ *(?:async\b *)?(?:function\b|lambda\b|class\b|\($|(?:\([^()]*\)|[\w$]+) *=>)/;
const CONTINUATION = /^(?:[)\]}{.]|(?:else|elif|except|finally|catch)\b)/;
const IMPORT_WORDS = new Set(['import', 'as', 'from']);

export function splitStatements(lines: Line[]): Statement[] {
  const groups: Line[][] = [];
  let isDecorated = false;
  for (const line of lines) {
    const starts = startsStatement(line);
    if (groups.length === 0 || (starts && !isDecorated)) groups.push([]);
    if (starts) isDecorated = line.bare.startsWith('@');
    groups.at(-1)?.push(line);
  }
  return groups.map((group) => ({ ...classify(group), lines: group }));
}

export function listFunctions(statements: Statement[]): string[] {
  return statements.flatMap(({ kind, names }) => (kind === 'function' ? names : []));
}

export function listUsedNames(statements: Statement[]): Set<string> {
  return new Set(statements.flatMap(({ lines }) => lines.flatMap(({ text }) => text.match(NAME) ?? [])));
}

function startsStatement({ text, bare, isInside }: Line): boolean {
  return !isInside && bare !== '' && /^\S/.test(text) && !CONTINUATION.test(bare);
}

function classify(lines: Line[]): Omit<Statement, 'lines'> {
  const head = lines.find((line) => startsStatement(line) && !line.bare.startsWith('@'))?.bare ?? '';
  const declared = DECLARED.exec(head)?.[1];
  if (declared) return { kind: 'function', names: [declared] };
  if (/^(?:from \S+ )?import\b(?![(.])/.test(head)) {
    const whole = lines.map(({ bare }) => bare).join(' ');
    const names = whole.slice(whole.indexOf('import')).match(NAME) ?? [];
    return { kind: 'import', names: names.filter((name) => !IMPORT_WORDS.has(name)) };
  }
  const [, targets, value = ''] = ASSIGNED.exec(head) ?? [];
  if (!targets || /^(?:if|for|while|with|assert|return)\b/.test(head)) return { kind: 'other', names: [] };
  const kind = FUNCTION_VALUE.test(value) ? 'function' : /^ *require\(/.test(value) ? 'import' : 'value';
  return { kind, names: targets.match(NAME) ?? [] };
}
