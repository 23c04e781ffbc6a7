import { existsSync, readdirSync } from 'node:fs';
import { join, posix, resolve } from 'node:path';
import { SimAgentError } from '../base/errors.js';
import { findStats } from '../base/files.js';
import { suggest } from '../base/text.js';
import { loadTask } from '../sandbox/environment/harbor/task.js';
import type { Dataset } from './dataset.js';
import type { FileRow } from './files.js';

const MARKS = ['task.toml', 'instruction.md', 'task.yaml'];

/** One row for each task in a folder, with its name as its id. Its metadata may describe the solution, so that is hidden. */
export function* readTaskRows({ name, folder, tasks }: Dataset): Generator<FileRow> {
  const { only = [], without = [] } = tasks ?? {};
  const root = resolve(folder, name);
  if (!findStats(root)?.isDirectory())
    throw new SimAgentError(`There is no folder ${name}. Check the path, which is relative to the study's file.`);
  const isTask = (path: string): boolean => MARKS.some((mark) => existsSync(join(root, path, mark)));
  const ids = isTask('.') ? [] : readdirSync(root).filter(isTask).sort();
  if (ids.length === 0)
    throw new SimAgentError(
      isTask('.')
        ? `${name} is one task. Name the folder that holds it, as in (tasks "${posix.dirname(name)}" (only ${posix.basename(name)})).`
        : `${name} has no task, which is a folder with task.toml and instruction.md. Name the folder that holds them.`,
    );
  const unknown = [...only, ...without].find((id) => !ids.includes(id));
  if (unknown !== undefined) throw new SimAgentError(`${name} has no task "${unknown}".${suggest(unknown, ids)}`);
  for (const id of ids.filter((each) => (only.length === 0 || only.includes(each)) && !without.includes(each))) {
    const place = posix.join(name, id);
    if (!existsSync(join(root, id, 'task.toml')))
      throw new SimAgentError(
        `${place} has no task.toml, so it is not in Harbor's format. Add one, or leave it out with (without ${id}).`,
      );
    const { instruction, metadata, unsupported } = loadTask(join(root, id));
    if (instruction === '' && unsupported.length === 0)
      throw new SimAgentError(`${place}/instruction.md is empty. Write the task into it.`);
    const { id: _, instruction: __, ...hidden } = metadata;
    yield { place, id, value: { id, input: { id, instruction }, gold: null, hidden } };
  }
}
