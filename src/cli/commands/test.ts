import { writeText } from '../../base/files.js';
import { oneLine } from '../../base/text.js';
import { FORMAT_VERSION } from '../../journal/format.js';
import { Spending } from '../../journal/spending.js';
import type { TestReport } from '../../library/test.js';
import { junitOf, prepareTests, runTests } from '../../library/test.js';
import { couldNotRun } from '../../records/runs/scenario-report.js';
import { describePaid } from '../../report/paid-text.js';
import { EXIT } from '../errors.js';
import { endingNotes, watchRun } from '../live/live-run.js';
import { Output, paint } from '../output.js';
import { type ScenarioFlags, scenarioOptionsFrom } from '../run-flags.js';
import { scenarioText } from '../text/scenario-text.js';

export default async function test(
  plan: string,
  scenarios: string[],
  flags: ScenarioFlags & { junit?: string; components?: string; strict?: boolean },
): Promise<number> {
  const output = new Output(flags);
  const tests = prepareTests({
    ...(await scenarioOptionsFrom(plan, flags)),
    scenarios,
    components: flags.components,
    strict: flags.strict,
  });
  for (const warning of tests.warnings) output.note(warning, 'yellow');
  const report = await runTests(tests, async (launch) => {
    const { result, limits } = await watchRun(launch, flags, { showsWarnings: launch === tests.runs[0] });
    if (!flags.json) output.result(null, () => scenarioText(result, flags.strict));
    output.note(`journal: ${result.journal}\n`, 'dim');
    endingNotes(result, limits, flags);
    return result;
  });
  if (flags.junit !== undefined) writeText(flags.junit, junitOf(report));
  output.result(report, () => summaryOf(report, tests.runs.length));
  if (report.scenarios.at(-1)?.status === 'interrupted') return EXIT.interrupted;
  if (report.passed) return EXIT.done;
  const failed = report.scenarios.filter(({ passed }) => !passed);
  return failed.length > 0 && failed.every(({ status }) => status === 'limit') ? EXIT.limit : EXIT.failed;
}

function summaryOf({ scenarios, unchecked, skipped }: TestReport, total: number): string {
  const errors = scenarios.filter(couldNotRun).length;
  const spending = new Spending();
  for (const { usage, paid } of scenarios) {
    spending.addUsage(usage);
    spending.addPaid({ ...paid, paidCalls: paid.calls, paidUsd: paid.costUsd, retries: paid.retries ?? 0 });
  }
  // This summary has no figure of tokens, so their lack matters only beside one of cost.
  const usage = spending.costUsd > 0 ? spending.toSweepUsage() : spending.toAgentUsage();
  return [
    ...describePaid(spending.toBill(FORMAT_VERSION), usage, 'the scenarios'),
    ...skipped.map((file) => paint(`skipped ${file}`)),
    ...unchecked.map((name) => paint(`unchecked ${oneLine(name, 100)}`)),
    `${scenarios.filter(({ passed }) => passed).length} of ${total} scenarios passed.${errors > 0 ? ` ${errors} could not run.` : ''}`,
  ].join('\n');
}
