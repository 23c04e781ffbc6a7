import { dirname, isAbsolute, resolve } from 'node:path';
import { isScript } from '../../base/modules.js';
import type { PlanCode } from '../../plan/plan.js';
import type { Field, Fields } from '../../syntax/fields.js';
import { quoted } from '../../syntax/print.js';
import type { Sources } from '../../syntax/sources.js';
import type { Definition } from '../definition.js';
import { relativePath } from '../paths.js';
import type { Template } from '../templates/template.js';
import { type CommandCheck, readSite } from './site.js';
import { findStartedScript } from './started-script.js';

const CRITIQUE_CHARACTERS = 2000;
/** What a template may use that no agent decides. */
const GIVEN_NAMES = ['input', 'gold', 'params'];
const INSTALLED = /(^|[\\/])(node_modules|site-packages)[\\/]/;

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
  const program = field.values[0]?.text ?? '';
  const planned = argv.map(({ text }) => text);
  const check = readSite(options, definition, names, {
    program: /\{[{%]/.test(program) ? undefined : program,
    render: (context) => ({
      argv: argv.map((word) => word.render(context)),
      files: files.map(({ path, template }) => [path, template.render(context)]),
      planned,
    }),
    findScript(context) {
      const open = argv.findIndex(({ uses }) => uses.some(({ name }) => !GIVEN_NAMES.includes(name)));
      const script = findStartedScript(argv.slice(0, open < 0 ? undefined : open).map((word) => word.render(context)));
      return script ? { script, written: files.map(({ path }) => path) } : undefined;
    },
    judge: ({ exitCode, output }) =>
      exitCode === 0 ? { status: 'ok' } : { status: 'fail', critique: output.trimEnd().slice(-CRITIQUE_CHARACTERS) },
  });
  noteCommand(definition, 'command', planned);
  options.finish();
  return check;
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
