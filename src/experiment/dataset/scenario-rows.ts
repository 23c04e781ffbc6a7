import { basename, relative } from 'node:path';
import { loadScenario } from '../../scenario/load.js';
import { scenarioFiles } from '../../scenario/script-file.js';
import { portablePath } from '../../syntax/sources.js';
import type { RawRow } from './text-stream.js';

/** One row for each scenario file, with its path as its id. */
export function scenarioRows(path: string): RawRow[] {
  return scenarioFiles([path]).map((file) => ({
    line: 1,
    value: {
      id: portablePath(path, file) || basename(file),
      input: null,
      gold: null,
      scenario: loadScenario(relative('', file), []),
    },
  }));
}
