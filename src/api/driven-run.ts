import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { extname, join } from 'node:path';
import { SimAgentError } from '../base/errors.js';
import { writeText } from '../base/files.js';
import type { Scenario } from '../journal/events.js';
import { NO_DRIVER_MODEL } from '../scenario/stage.js';
import type { Prepared } from './execute.js';
import { relive } from './inspect.js';
import type { ScenarioOptions } from './scenario-run.js';
import { prepareSubject } from './scenario-run.js';

export interface DriveOptions extends ScenarioOptions {
  turns?: number;
  /** The folder of a run to take the memory and the findings from. */
  continue?: string;
}

/** Makes a run of a driver other than a script. */
export async function prepareDriven(scenario: Scenario, options: DriveOptions): Promise<Prepared> {
  const earlier = options.continue === undefined ? undefined : await relive(options.continue);
  const prepared = prepareSubject(options)({
    ...scenario,
    memory: earlier?.runner.mind.memory.experiences ?? [],
    findings: earlier?.result.scenario?.findings ?? [],
  });
  const { drivers, limits } = prepared.compiled.plan;
  if (!drivers.has('driver') && ['probe', 'story'].includes(scenario.driver)) throw new SimAgentError(NO_DRIVER_MODEL);
  if (scenario.config.continuous && limits.max_calls === null) {
    throw new SimAgentError(
      '--continuous needs max_calls, so that it is bounded. Give --limit max_calls=N, or set it in the plan.',
    );
  }
  return prepared;
}

/** Refuses before anything is paid for, if the file is one that may not be written over. */
export function checkSaveTarget(file: string | undefined, force = false): void {
  if (file !== undefined && !force && existsSync(file))
    throw new SimAgentError(`${file} exists already. Name another file, or add --force to write over it.`);
}

/** Copies a run's scenario out of its folder, and that of each earlier subject beside it. Gives the files. */
export function saveScenarios(journal: string, file: string, force = false): string[] {
  const stem = file.slice(0, file.length - extname(file).length);
  const copies = readdirSync(journal).flatMap((name) => {
    const [matched, number] = /^scenario(\.\d+)?\.yaml$/.exec(name) ?? [];
    return matched ? { from: join(journal, name), to: number ? `${stem}${number}${extname(file)}` : file } : [];
  });
  const taken = !force && copies.find(({ to }) => existsSync(to));
  if (taken)
    throw new SimAgentError(
      `${taken.to} exists already, so nothing was saved there. The scenario is in ${taken.from}. Add --force to write over a file.`,
    );
  for (const { from, to } of copies) writeText(to, readFileSync(from, 'utf8'));
  return copies.map(({ to }) => to);
}
