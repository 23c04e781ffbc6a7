import type { Fields } from '../../syntax/fields.js';
import type { Definition } from '../definition.js';
import { testsCheck } from '../tests/tests-check.js';
import { commandCheck } from './command.js';
import type { CommandCheck } from './site.js';

/** The `(command …)` or the `(tests …)` among these fields, if there is one. */
export function readCheck(fields: Fields, definition: Definition, names: string[] = []): CommandCheck | undefined {
  const [command, tests] = [fields.get('command'), fields.get('tests')];
  if (command && tests) tests.error('(command …) and (tests …) cannot both stand here. Keep one.');
  if (command) return commandCheck(command, definition, names);
  return tests && testsCheck(tests, definition, names);
}
