import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import type { Explanation, WhyReport } from '../../../records/reports/why-report.js';
import { plotsOf } from '../../../report/plots/report-plots.js';
import { describeOne, whySections } from '../../../report/sections/why-sections.js';
import type { Opening } from '../../page-data.js';
import { CallCommands, CommandedRun } from '../run/commands.js';
import { Chart } from '../shared/figure.js';
import { RecordLink } from '../shared/provenance.js';
import { Fold } from '../shared/widgets.js';
import { dropAlerts, Report } from './sections.js';
import { SweepHead } from './sweep-head.js';
import { Trials } from './trials.js';

export function WhyPage(opening: Extract<Opening, { kind: 'why' }>): JSX.Element {
  const { report, trials } = opening;
  const sections = whySections(report);
  const [only, other] = report.explanations;
  return (
    <>
      <SweepHead opening={opening} sections={sections} usage={report.usage} counts={{ reruns: report.reruns }} />
      <h2>Why {report.variant} failed</h2>
      {only && !other ? (
        <ExplanationView report={report} explanation={only} />
      ) : (
        <>
          <Report sections={dropAlerts(sections)} />
          {report.explanations.map((each, at) => (
            <Fold
              key={at}
              name={each.trial}
              title={`Row ${each.row}: ${each.step?.key ?? each.verdict ?? 'unfinished'}`}
              open={at === 0}
            >
              {() => <ExplanationView report={report} explanation={each} />}
            </Fold>
          ))}
        </>
      )}
      <Trials summary={trials} />
    </>
  );
}

function ExplanationView({ report, explanation }: { report: WhyReport; explanation: Explanation }): JSX.Element {
  const [plot] = useMemo(() => plotsOf({ ...report, explanations: [explanation] }), [explanation]);
  const { trial, step } = explanation;
  return (
    <section class="explanation">
      <p>
        The trial: <RecordLink path={trial} />
      </p>
      {plot && <Chart plot={plot} />}
      <Report sections={describeOne(report, explanation)} />
      {step && (
        <CommandedRun.Provider value={{ journal: trial, takesWhy: false }}>
          <CallCommands callKey={step.key} />
        </CommandedRun.Provider>
      )}
    </section>
  );
}
