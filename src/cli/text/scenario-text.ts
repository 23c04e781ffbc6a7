import { oneLine, plural } from '../../base/text.js';
import type { RunResult } from '../../records/runs/result.js';
import type { ScenarioReport } from '../../records/runs/scenario-report.js';
import { couldNotRun, NOT_REACHED } from '../../records/runs/scenario-report.js';
import { paint } from '../output.js';

export function scenarioText(result: RunResult, isStrict = false): string {
  const { name, passed, turns, actions, blocks, expectations, unchecked, findings, roundup } =
    result.scenario as ScenarioReport;
  const mark = (holds: boolean): string => paint(holds ? 'pass' : 'FAIL', holds ? 'green' : 'red');
  const verdict = couldNotRun(result) ? paint('ERROR', 'yellow') : mark(passed && !(isStrict && unchecked.length > 0));
  const item = (label: string, text: string): string => paint(`  ${label}: ${oneLine(text, 2000)}`);
  return [
    `${verdict} ${paint(oneLine(name, 100), 'bold')}: ${plural(turns, 'turn')}, ${plural(actions, 'action')}, ${blocks} blocked`,
    ...expectations.map(
      (each) =>
        `  ${each.detail === NOT_REACHED ? paint('not run', 'dim') : mark(each.passed)} ${paint(oneLine(each.description ?? each.type, 100))}${each.passed ? '' : paint(`: ${oneLine(each.detail, 2000)}`)}`,
    ),
    ...unchecked.map((each) => `  ${paint('unchecked', 'yellow')} ${paint(oneLine(each, 100))}`),
    ...(expectations.length === 0 && unchecked.length > 0 ? ['  Nothing was checked.'] : []),
    ...findings.map((finding) => item('finding', finding)),
    ...(roundup
      ? [
          item('summary', roundup.summary),
          ...roundup.issues.map((text) => item('issue', text)),
          ...roundup.recommendations.map((text) => item('recommendation', text)),
        ]
      : []),
  ].join('\n');
}
