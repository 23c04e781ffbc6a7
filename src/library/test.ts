import { SimAgentError } from '../base/errors.js';
import type { RunResult } from '../runs/result.js';
import type { Launch } from '../runs/watch.js';
import { loadScenario } from '../scenario/load.js';
import type { ScenarioReport } from '../scenario/report.js';
import { scenarioFiles } from '../scenario/script-file.js';
import type { ScenarioOptions } from './subject.js';
import { compileSubject } from './subject.js';

export interface TestOptions extends ScenarioOptions {
  /** Scenario files, or folders of them. */
  scenarios: string | string[];
  /** A campaign's folder of components. The default is `components`, beside its file. */
  components?: string;
}

export type TestedScenario = Pick<ScenarioReport, 'name' | 'passed' | 'expectations'> &
  Pick<RunResult, 'journal' | 'status' | 'error'>;

export interface TestReport {
  passed: boolean;
  scenarios: TestedScenario[];
  /** Of keys that look misspelt. */
  warnings: string[];
}

/** Reads every file first, so that a bad one is found before any call. */
export function prepareTests(options: TestOptions): { runs: Launch[]; warnings: string[] } {
  const warnings: string[] = [];
  if ([options.scenarios ?? []].flat().length === 0)
    throw new SimAgentError('Give the option scenarios: files, or folders of them.');
  const scenarios = scenarioFiles([options.scenarios].flat()).map((file) =>
    loadScenario(file, warnings, options.components),
  );
  const subject = compileSubject(options);
  return { runs: scenarios.map((scenario) => subject.launch(scenario)), warnings };
}

/** Runs each from a clean state, until one is interrupted. */
export async function runTests(
  { runs, warnings }: ReturnType<typeof prepareTests>,
  run = (launch: Launch): Promise<RunResult> => launch(),
): Promise<TestReport> {
  const scenarios: TestedScenario[] = [];
  for (const launch of runs) {
    const { scenario, journal, status, error } = await run(launch);
    const { name, passed, expectations } = scenario as ScenarioReport;
    scenarios.push({ name, passed: passed && status === 'completed', journal, expectations, status, error });
    if (status === 'interrupted') break;
  }
  return { passed: scenarios.every(({ passed }) => passed), scenarios, warnings };
}
