import { readShipped } from '../../base/package.js';
import type { CommandCall } from '../../effects/kinds/command.js';
import type { Language } from '../../replies/code/lines.js';
import type { CommandResult } from '../../sandbox/backend.js';
import type { Field } from '../../syntax/fields.js';
import { noteCommand, readFiles } from '../commands/command.js';
import { type CommandCheck, readSite } from '../commands/site.js';
import type { Definition } from '../definition.js';
import { prepareForNode } from './node-program.js';
import { makeCodeFinder, renderProgram } from './program.js';

interface Runner {
  program: string;
  /** Where the program under test is written. */
  file: string;
  /** Those in `runners/`. The first is started. */
  scripts: string[];
}

const FOLDER = '.tests';
const RUNNERS: Record<Language, Runner> = {
  python: { program: 'python3', file: '_program.py', scripts: ['watch.py', 'run.py', 'explain.py'] },
  node: { program: 'node', file: '_program.mjs', scripts: ['watch.cjs', 'run.cjs', 'explain.cjs', 'reporter.cjs'] },
};
const LANGUAGES = Object.keys(RUNNERS) as Language[];
const MAX_REASON_CHARACTERS = 2000;
/** How both runners say that nothing was tested. */
export const NO_TESTS = /^The program has no tests/;

/** `(tests LANGUAGE "TEMPLATE" OPTION…)`. It is `ok` only if the program ran to its end, and fails with the error. */
export function testsCheck(field: Field, definition: Definition, names: string[] = []): CommandCheck {
  if (field.values.length < 2 || field.values[1]?.kind === 'list') {
    field.error('Write tests as (tests python "TEMPLATE") or (tests node "TEMPLATE").');
    return () => Promise.reject(new Error('no tests'));
  }
  const language = field.at(0).choice(LANGUAGES) ?? 'python';
  const { program, file, scripts } = RUNNERS[language];
  const template = definition.textTemplate(field.at(1), names);
  const options = field.fields('(tests …)', 2);
  const files = readFiles(options, definition, names);
  const taken = files.find(({ path }) => path === file || path.split('/')[0] === FOLDER);
  if (taken) field.error(`(tests …) writes ${file} and ${FOLDER}/ itself. Give the file ${taken.path} another name.`);
  noteCommand(definition, 'command', [program, template.text]);
  // The runner draws its random word in the sandbox, so the request and the outcome are the same in every run.
  const runner: CommandCall['files'] = scripts.map((name) => [
    `${FOLDER}/${name}`,
    readShipped(`dist/runners/${name}`),
  ]);

  const check = readSite(options, definition, names, {
    program,
    render(context) {
      const rendered = renderProgram(template, context, language);
      const { text, layout } = language === 'node' ? prepareForNode(rendered) : rendered;
      return {
        argv: [program, `${FOLDER}/${scripts[0]}`, file],
        files: [
          ...files.map((each): [string, string] => [
            each.path,
            each.template.render(context, makeCodeFinder(language)),
          ]),
          ...runner,
          [`${FOLDER}/layout.json`, JSON.stringify(layout)],
          [file, text],
        ],
      };
    },
    judge: (result, timeoutS) =>
      result.exitCode === 0 ? { status: 'ok' } : { status: 'fail', critique: explain(result, timeoutS) },
  });
  options.finish();
  return check;
}

function explain({ stopped, output }: CommandResult, timeoutS: number): string {
  if (stopped === 'timeout') return `The program timed out: it had not reached its end after ${timeoutS} s.`;
  return output.trim().slice(0, MAX_REASON_CHARACTERS);
}
