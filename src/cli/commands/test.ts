import { writeText } from '../../base/files.js';
import { prepareTests, runTests } from '../../library/test.js';
import { junitOf } from '../../scenario/junit.js';
import { EXIT } from '../errors.js';
import { endingNotes, watchRun } from '../live-run.js';
import { Output } from '../output.js';
import { type ScenarioFlags, scenarioOptionsFrom } from '../run-flags.js';
import { scenarioText } from '../scenario-text.js';

export default async function test(
  plan: string,
  scenarios: string[],
  flags: ScenarioFlags & { junit?: string; components?: string },
): Promise<number> {
  const output = new Output(flags);
  const tests = prepareTests({ ...(await scenarioOptionsFrom(plan, flags)), scenarios, components: flags.components });
  for (const warning of tests.warnings) output.note(warning, 'yellow');
  const report = await runTests(tests, async (launch) => {
    const { result, limits } = await watchRun(launch, flags, { showsWarnings: launch === tests.runs[0] });
    if (!flags.json && result.scenario)
      output.result(null, () => scenarioText(result.scenario as NonNullable<typeof result.scenario>));
    output.note(`journal: ${result.journal}\n`, 'dim');
    endingNotes(result, limits, flags);
    return result;
  });
  if (flags.junit !== undefined) writeText(flags.junit, junitOf(report.scenarios));
  output.result(
    report,
    () => `${report.scenarios.filter(({ passed }) => passed).length} of ${tests.runs.length} scenarios passed.`,
  );
  if (report.scenarios.at(-1)?.status === 'interrupted') return EXIT.interrupted;
  return report.passed
    ? EXIT.done
    : report.scenarios.every(({ passed, status }) => passed || status === 'limit')
      ? EXIT.limit
      : EXIT.failed;
}
