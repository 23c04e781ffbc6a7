import { SimAgentError } from '../base/errors.js';
import type { RunResult } from '../records/runs/result.js';
import type { ScenarioReport } from '../records/runs/scenario-report.js';
import { NOT_REACHED } from '../records/runs/scenario-report.js';
import type { JunitCase } from '../report/exports/junit.js';
import { junitXml } from '../report/exports/junit.js';
import type { Launch } from '../runs/watch.js';
import { findScenarios } from '../scenario/find-files.js';
import { loadScenario } from '../scenario/load.js';
import type { ScenarioOptions } from './subject.js';
import { compileSubject } from './subject.js';

export interface TestOptions extends ScenarioOptions {
  /** Scenario files, or folders of them. */
  scenarios: string | string[];
  /** A campaign's folder of components. The default is `components`, beside its file. */
  components?: string;
  /** Whatever is unchecked fails. */
  strict?: boolean;
}

type TestedScenario = Pick<ScenarioReport, 'name' | 'passed' | 'expectations' | 'unchecked'> &
  Pick<RunResult, 'journal' | 'status' | 'reason' | 'error' | 'usage' | 'paid'>;

export interface TestReport {
  passed: boolean;
  scenarios: TestedScenario[];
  /** The files in a folder that are of another kind. */
  skipped: string[];
  /** What suites ask for that cannot be checked. */
  unchecked: string[];
  /** Of keys that look misspelt or are not checked, and of skipped files. */
  warnings: string[];
}

type PreparedTests = Pick<TestReport, 'skipped' | 'unchecked' | 'warnings'> & { runs: Launch[]; strict: boolean };

/** Reads every file first, so that a bad one is found before any call. */
export function prepareTests(options: TestOptions): PreparedTests {
  const warnings: string[] = [];
  if ([options.scenarios ?? []].flat().length === 0)
    throw new SimAgentError('Give the option scenarios: files, or folders of them.');
  const { scenarios: files, ...notRun } = findScenarios([options.scenarios].flat(), warnings);
  const scenarios = files.map(({ file, root }) => loadScenario(file, warnings, options.components, root));
  const subject = compileSubject(options);
  return {
    runs: scenarios.map((scenario) => subject.launch(scenario)),
    strict: options.strict ?? false,
    ...notRun,
    warnings,
  };
}

/** Runs each from a clean state, until one is interrupted. */
export async function runTests(
  { runs, strict, ...notes }: PreparedTests,
  run = (launch: Launch): Promise<RunResult> => launch(),
): Promise<TestReport> {
  const scenarios: TestedScenario[] = [];
  const isAllowed = (unchecked: string[]): boolean => !strict || unchecked.length === 0;
  for (const launch of runs) {
    const { scenario, journal, status, reason, error, usage, paid } = await run(launch);
    const { name, passed, expectations, unchecked } = scenario as ScenarioReport;
    const holds = passed && status === 'completed' && isAllowed(unchecked);
    scenarios.push({ name, passed: holds, journal, expectations, unchecked, status, reason, error, usage, paid });
    if (status === 'interrupted') break;
  }
  return { passed: scenarios.every(({ passed }) => passed) && isAllowed(notes.unchecked), scenarios, ...notes };
}

/** One suite for each scenario, with a case for its run and one for each expectation. */
export function junitOf(report: TestReport): string {
  const uncheckedCases = (names: string[], fails: boolean): JunitCase[] =>
    names.map((name) => ({
      name,
      result: fails ? 'failure' : 'skipped',
      type: 'unchecked',
      message: 'this cannot be checked',
    }));
  const suites = report.scenarios.map(({ name, passed, error, expectations, unchecked }) => {
    const cases: JunitCase[] = [
      { name: 'the run completes', ...(error !== null && { result: 'error', message: error }) },
      ...expectations.map(({ type, passed: holds, detail: message, description }, at): JunitCase => {
        const result = message === NOT_REACHED ? 'skipped' : 'failure';
        return { name: `${at + 1}. ${description ?? type}`, ...(!holds && { result, type, message }) };
      }),
    ];
    return { name, cases: [...cases, ...uncheckedCases(unchecked, !passed && cases.every(({ result }) => !result))] };
  });
  const failsForSuites = !report.passed && report.scenarios.every(({ passed }) => passed);
  const ofSuites =
    report.unchecked.length > 0 ? [{ name: 'suites', cases: uncheckedCases(report.unchecked, failsForSuites) }] : [];
  return junitXml([...suites, ...ofSuites]);
}
