import { readdirSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parse } from 'dotenv';
import { readText } from '../files.js';
import { listAncestors } from '../paths.js';
import { addSecrets, redactMessage } from './redaction.js';
import { findCredentials, findSecrets, hasSecretName } from './secret-rules.js';

const ENV_FILE = '.env';
const NOT_SECRET = 'SIM_AGENT_NOT_SECRET';
/** No program runs without these. */
const ALWAYS_PASSED = /^(PATH|HOME|PWD)$/i;

/** The variables that `loadEnvFile` has set. */
const loaded = new Set<string>();
/** The variables that some plan sends as a key or a header. */
const keyVariables = new Set<string>();
/** Each `NAME=value` that has been searched for secrets. */
const searched = new Set<string>();

/** Reads `./.env`, where that is a file and not a virtual environment. It never overrides a variable. */
export function loadEnvFile(warn: (text: string) => void): void {
  for (const [name, value] of readEnvFile(ENV_FILE)) {
    if (process.env[name] !== undefined) continue;
    // The file may have come with a stranger's plan, and name a proxy that would then read the shell's keys.
    if (name.toUpperCase() === 'NODE_TLS_REJECT_UNAUTHORIZED') {
      warn(`${name} is not read from .env, since it turns off the check of certificates. Set it in the shell.`);
      continue;
    }
    process.env[name] = value;
    loaded.add(name);
  }
}

/** Whether the command line took this variable from `./.env`, and not from the shell. */
export function isFromEnvFile(name: string): boolean {
  return loaded.has(name);
}

/** `.env`, `.env.local` and their like, but no example of one. */
export function isEnvFile(name: string): boolean {
  return /^\.env(\.(?!(.*\.)?(example|sample|template|dist)$).*)?$/.test(name);
}

/** A variable that a plan sends as a key is a secret, whatever it is called. */
export function noteKeyVariable(name: string): void {
  keyVariables.add(name);
  noteVariable(name, process.env[name] ?? '', { isKey: true });
}

/** Has the secrets redacted that are in the environment now, or in a file that a hook or a program here could load. */
export function noteSecrets(folder = '.'): void {
  for (const [name, value] of listFileVariables(folder)) noteVariable(name, value, { isInFile: true });
  for (const [name, value = ''] of Object.entries(process.env))
    noteVariable(name, value, { isKey: keyVariables.has(name) });
}

/** The variables that are kept from a program in this folder, unless its plan names them. */
export function listPrivateVariables(folder: string): string[] {
  const inFiles = listFileVariables(folder);
  // A script may have loaded a file itself, and have expanded the variables in its values.
  const isInFile = (name: string, value: string): boolean =>
    inFiles.some(([each, written]) => each === name && (written === value || written.includes('$')));
  return Object.entries(process.env)
    .filter(
      ([name, value = '']) =>
        loaded.has(name) ||
        keyVariables.has(name) ||
        isInFile(name, value) ||
        hasSecretName(name, value) ||
        findCredentials(name, value).length > 0,
    )
    .flatMap(([name]) => (ALWAYS_PASSED.test(name) ? [] : [name]))
    .sort();
}

/** Whether a variable is or holds a secret, by the rules for a `.env` wherever it was set. Call `noteSecrets` first. */
export function holdsSecret(name: string, value: string): boolean {
  if (redactMessage(value) !== value) return true;
  if (isDeclaredHarmless(name)) return false;
  return (
    keyVariables.has(name) ||
    hasSecretName(name, value) ||
    findCredentials(name, value).length > 0 ||
    findSecrets(name, value, { isInFile: true }).length > 0
  );
}

/** The cure for a value that was taken for a secret and is none. */
export function suggestNotSecret(name: string): string {
  return `If that value is no secret, set ${NOT_SECRET}=${name}.`;
}

/** A `.env` may have come with a stranger's plan, so it speaks only for its own variables. */
function isDeclaredHarmless(name: string): boolean {
  const names = process.env[NOT_SECRET]?.split(/[\s,]+/) ?? [];
  return names.includes(name) && (!loaded.has(NOT_SECRET) || loaded.has(name));
}

function noteVariable(name: string, value: string, facts: { isKey?: boolean; isInFile?: boolean }): void {
  // Its own name has the word, and its value is a list of names.
  if (name === NOT_SECRET) return;
  const id = `${facts.isKey} ${facts.isInFile} ${name}=${value}`;
  if (searched.has(id) || ALWAYS_PASSED.test(name) || isDeclaredHarmless(name)) return;
  searched.add(id);
  addSecrets(findSecrets(name, value, facts).map((text) => ({ text, name })));
}

/** Those of the files in this folder and the working one, of each `.env` above them, and of Node's `--env-file`. */
function listFileVariables(folder: string): [name: string, value: string][] {
  const folders = [...new Set([resolve(folder), process.cwd()])];
  const files = new Set([
    ...folders.flatMap((each) => orNone(() => readdirSync(each).filter(isEnvFile)).map((name) => join(each, name))),
    ...folders.flatMap(listAncestors).map((each) => join(each, ENV_FILE)),
    ...process.execArgv.flatMap((word, at, words) => {
      const flag = /^--env-file(?:-if-exists)?(?:=(.*))?$/.exec(word);
      return flag ? (flag[1] ?? words[at + 1] ?? []) : [];
    }),
  ]);
  return [...files].flatMap((file) => orNone(() => readEnvFile(file)));
}

function readEnvFile(file: string): [name: string, value: string][] {
  // Node's own parser loses the variable after a line of spaces.
  return statSync(file, { throwIfNoEntry: false })?.isFile() ? Object.entries(parse(readText(file, 1))) : [];
}

/** What we cannot read, no program of ours can. */
function orNone<Item>(list: () => Item[]): Item[] {
  try {
    return list();
  } catch {
    return [];
  }
}
