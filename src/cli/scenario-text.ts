import { oneLine, plural } from '../base/text.js';
import type { ScenarioReport } from '../scenario/report.js';
import { paint } from './output.js';

export function scenarioText({
  name,
  passed,
  turns,
  actions,
  blocks,
  expectations,
  findings,
  roundup,
}: ScenarioReport): string {
  const mark = (holds: boolean): string => paint(holds ? 'pass' : 'FAIL', holds ? 'green' : 'red');
  const item = (label: string, text: string): string => paint(`  ${label}: ${oneLine(text, 2000)}`);
  return [
    `${mark(passed)} ${paint(oneLine(name, 100), 'bold')}: ${plural(turns, 'turn')}, ${plural(actions, 'action')}, ${blocks} blocked`,
    ...expectations.map(
      (each) =>
        `  ${mark(each.passed)} ${paint(oneLine(each.description ?? each.type, 100))}${each.passed ? '' : paint(`: ${oneLine(each.detail, 2000)}`)}`,
    ),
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
