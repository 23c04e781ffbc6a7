import { posix } from 'node:path';
import { isScript } from '../../base/modules.js';

const SHELL = /^(ba|da|z)?sh$/;
const INTERPRETER = /^((ba|da|z)?sh|python[\d.]*|pytest|node|ruby|perl|bats)$/;
/** What may stand before a program. */
const PREFIX = /^(env|exec|timeout|[\d.]+[smh]?|\w+=.*)$/;
/** Any other command could make the script that a later one starts. */
const MAKES_NO_FILE = /^(cd|set|export|chmod)\s/;

/** The path of the file that a command runs first, if its words tell. Any other word may name what it writes or looks for. */
export function findStartedScript(argv: string[]): string | undefined {
  const [program = '', ...rest] = argv.slice(argv.findIndex((word) => !PREFIX.test(word)));
  const name = posix.basename(program);
  if (!INTERPRETER.test(name)) return program.includes('/') ? program : undefined;
  const words = rest[0] === '-m' && /^(pytest|unittest)$/.test(rest[1] ?? '') ? rest.slice(2) : rest;
  const at = words.findIndex((word) => !word.startsWith('-'));
  const [first = '', option = ''] = [words[at]?.split('::')[0], words[at - 1]];
  if (SHELL.test(name) && /^-\w*c$/.test(option)) return findInLine(first);
  // After an option, it may be that option's value. Node adds an extension by itself.
  return isScript(first) || (at === 0 && name !== 'node') ? first : undefined;
}

function findInLine(line: string): string | undefined {
  if (line.includes('||')) return undefined;
  const commands = line.split(/[;&|\n]+/).map((command) => command.trim());
  const at = commands.findIndex((command) => command !== '' && !MAKES_NO_FILE.test(command));
  const script = findStartedScript(commands[at]?.split(/\s+/) ?? []);
  const hasMoved = commands.slice(0, at).some((command) => /^cd\s/.test(command));
  return script && /^[\p{L}\p{N}_./-]+$/u.test(script) && (!hasMoved || script.startsWith('/')) ? script : undefined;
}
