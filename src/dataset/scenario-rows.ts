import { basename, relative } from 'node:path';
import { findScenarios } from '../scenario/find-files.js';
import { loadScenario } from '../scenario/load.js';
import type { Expected } from '../scenario/read-expectations.js';
import { portablePath } from '../syntax/sources.js';
import type { FileRow } from './files.js';

/** One row for each scenario file, with its path as its id. */
export function scenarioRows(path: string, warnings: string[]): FileRow[] {
  return findScenarios([relative('', path) || '.'], warnings).scenarios.map(({ file, root }) => {
    const scenario = loadScenario(file, warnings, undefined, root);
    const { expectations, unchecked = [] } = scenario.config as Expected;
    const fault = expectations.find((each) => each.fault)?.fault;
    if (fault) root.fail(`${fault}, and every variant would score 0. Mend it.`);
    if (expectations.length === 0 && unchecked.length > 0)
      root.fail(
        `nothing here can be checked (${unchecked.join(', ')}), so every variant would score 0. Add an expectation, or move the file.`,
      );
    const id = portablePath(path, file) || basename(file);
    return { place: file, id, value: { id, input: null, gold: null, scenario } };
  });
}
