import { dirname, isAbsolute, resolve } from 'node:path';
import type { JsonObject } from '../base/json.js';
import { isScript } from '../base/modules.js';
import type { Effects } from '../effects/effects.js';
import { type CommandCall, callCommand, type Tree } from '../effects/kinds/command.js';
import type { PlanCode } from '../plan/plan.js';
import { AUTONOMY, type Autonomy } from '../sandbox/backend.js';
import type { Field, Fields } from '../syntax/fields.js';
import { quoted } from '../syntax/print.js';
import type { Sources } from '../syntax/sources.js';
import { type Definition, parsePath } from './definition.js';
import { relativePath } from './paths.js';
import type { Template } from './template.js';
import type { Verdict } from './verdict.js';

export type CommandCheck = (context: JsonObject, effects: Effects, tree?: Tree) => Promise<Verdict<'ok' | 'fail'>>;
export type Isolation = Pick<CommandCall, 'autonomy' | 'mounts' | 'timeoutS'>;

const DEFAULT_TIMEOUT_S = 30;
const MAX_TIMEOUT_S = 1_000_000;
const CRITIQUE_CHARACTERS = 2000;
const INSTALLED = /(^|[\\/])(node_modules|site-packages)[\\/]/;
const LEVELS = Object.keys(AUTONOMY) as Autonomy[];

/** `(command "PROGRAM" "ARGUMENT"… OPTION…)`. Exit 0 is `ok`, and anything else fails with the end of the output. */
export function commandCheck(field: Field, definition: Definition, names: string[] = []): CommandCheck {
  const words = field.values.findIndex(({ kind }) => kind === 'list');
  const argv = field.values
    .slice(0, words < 0 ? undefined : words)
    .map((_, at) => definition.textTemplate(field.at(at), names));
  if (argv.length === 0) field.error('A command starts with its program: (command "python3" "test.py").');
  else if (argv.length === 1 && /^[\w.-]+ /.test(field.values[0]?.text ?? ''))
    field.error('A command is a list of arguments, and not a shell line. Put each in its own quotes.');
  const options = field.fields('A command', argv.length);
  const files = readFiles(options, definition, names);
  const isolation = isolationOf(definition, options);
  const program = field.values[0]?.text ?? '';
  if (!/\{[{%]/.test(program)) needProgram(definition, program, isolation);
  noteCommand(
    definition,
    'command',
    argv.map(({ text }) => text),
  );
  options.finish();

  return async (context, effects, tree) => {
    const { exitCode, output } = await callCommand(effects, {
      ...isolation,
      argv: argv.map((word) => word.render(context)),
      files: files.map(({ path, template }) => [path, template.render(context)]),
      tree,
      planned: argv.map(({ text }) => text),
    });
    return exitCode === 0
      ? { status: 'ok' }
      : { status: 'fail', critique: output.trimEnd().slice(-CRITIQUE_CHARACTERS) };
  };
}

export function readFiles(
  options: Fields,
  definition: Definition,
  names: string[],
): { path: string; template: Template }[] {
  return options.each('file').map((file) => {
    const path = relativePath(file.at(0).text() ?? '');
    if (path === undefined || file.values.length !== 2)
      file.error('Write (file "PATH" "TEMPLATE"), with a path inside the working folder.');
    return { path: path ?? '', template: definition.textTemplate(file.at(1), names) };
  });
}

/** A command's own options go before its agent's. */
export function isolationOf({ fields, scope }: Definition, options: Fields): Isolation {
  scope.needs.sandbox = true;
  const ofAgent = fields.get('autonomy')?.choice(LEVELS);
  const mounts = [...scope.mounts, ...readMounts(options, scope.sources)];
  scope.needs.mounts.push(...mounts.map(({ folder }) => folder));
  return {
    autonomy: options.get('autonomy')?.choice(LEVELS) ?? ofAgent ?? 'supervised',
    mounts,
    timeoutS: parseTimeout(options) ?? DEFAULT_TIMEOUT_S,
  };
}

export function parseTimeout(fields: Fields): number | undefined {
  return fields.get('timeout-s')?.number(0.01, MAX_TIMEOUT_S);
}

export function needProgram({ scope }: Definition, name: string, { mounts }: Isolation): void {
  scope.needs.programs.push({ name, mounted: mounts.map(({ folder }) => folder) });
}

/** Puts a command on the list that `check` shows. */
export function noteCommand(
  { scope }: Definition,
  kind: PlanCode['kind'],
  argv: string[],
  variables: string[] = [],
): void {
  const text = argv.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : quoted(word))).join(' ');
  scope.needs.commands.push({ kind, text, variables });
}

export function readMounts(fields: Fields, sources: Sources): CommandCall['mounts'] {
  return fields.each('mount').flatMap((field) => parseFolder(field, sources) ?? []);
}

export function parseFolder(field: Field, sources: Sources): { path: string; folder: string } | undefined {
  const path = parsePath(field);
  if (path === undefined) return undefined;
  return sources.hasFolder(path)
    ? { path, folder: resolve(sources.folder, path) }
    : field.error(`There is no folder ${path}. Check the path, which is relative to this file.`);
}

/** The scripts that the command of a program or a server names. */
export function findScripts(argv: string[], sources: Sources): string[] {
  return argv.filter((word) => isScript(word) && !isAbsolute(word) && sources.hasFile(word));
}

/** The plan's folder, those of its scripts, and any beside it that the command names, even within a shell's line. */
export function listFolders(argv: string[], sources: Sources): string[] {
  const words = argv.flatMap((word) => [word, ...word.split(/[\s;&|]+/)]).filter((word) => !INSTALLED.test(word));
  const beside = words.filter((word) => /^(\.\.\/)+[^.]/.test(word) && sources.isFolder(word));
  const paths = ['.', ...findScripts(words, sources).map(dirname), ...beside];
  return paths.map((path) => resolve(sources.folder, path));
}

/** The command of a program or a server, which runs outside the sandbox. So it is plain text, which no model can fill in. */
export function parseArgv(field: Field): string[] {
  const argv = field.values.map((form, at) =>
    form.kind === 'list'
      ? (field.diagnostics.error(form, 'This command takes only its words. Put the option beside (command …).') ?? '')
      : (field.at(at).word()?.text ?? ''),
  );
  if (!argv[0]) field.error('A command starts with its program: (command "python3" "agent.py").');
  else if (argv.length === 1 && /^[\w.-]+ /.test(argv[0]))
    field.error('A command is a list of arguments, and not a shell line. Put each in its own quotes.');
  return argv;
}
