import type { JSX } from 'preact';
import { useContext, useMemo } from 'preact/hooks';
import { shellWord } from '../../../base/shell.js';
import { plural } from '../../../base/text.js';
import type { SweepReport } from '../../../records/reports/report-types.js';
import { dollars } from '../../../report/figures.js';
import { sumReportUsage } from '../../../report/paid-text.js';
import { plotOf, plotsOf } from '../../../report/plots/report-plots.js';
import { sectionsOf } from '../../../report/sections/sections.js';
import type { Opening } from '../../page-data.js';
import { linkAfresh, linkToPage } from '../shared/address.js';
import { Chart } from '../shared/figure.js';
import { Source, useAnswer } from '../shared/source.js';
import { Alert, Command, Fold } from '../shared/widgets.js';
import { dropAlerts, Report } from './sections.js';
import { SweepHead } from './sweep-head.js';
import { Trials } from './trials.js';

type Page = Extract<Opening, { kind: 'sweep' }>;

export function SweepPage(opening: Page): JSX.Element {
  const { report, trials, frontiers } = opening;
  const { variants, scoring } = report;
  const [sections, plots] = useMemo(() => [sectionsOf(report), plotsOf(report)] as const, [report]);
  const ofPlans = (figure: 'calls' | 'costUsd'): number => variants.reduce((sum, { usage }) => sum + usage[figure], 0);
  const parts = {
    "the variants' part": `${dollars(ofPlans('costUsd'))}, ${plural(ofPlans('calls'), 'call')}`,
    "the judges' part": `${dollars(scoring.costUsd)}, ${plural(scoring.calls, 'call')}`,
  };
  const counts = { trials: variants.reduce((sum, variant) => sum + variant.trials, 0) };
  return (
    <>
      <SweepHead
        opening={opening}
        sections={sections}
        usage={sumReportUsage(report)}
        counts={counts}
        more={scoring.calls > 0 ? parts : {}}
      />
      <NextSteps {...opening} />
      <Report sections={dropAlerts(sections)}>
        {(heading) => (
          <>
            <h2>{nameSection(report, heading)}</h2>
            <div class="plots">
              {plots
                .filter(({ scorer }) => scorer === heading.scorer)
                .map((plot) => (
                  <Chart key={plot.name} plot={plot} />
                ))}
            </div>
          </>
        )}
      </Report>
      {frontiers.map((scorer) => (
        <Fold
          key={scorer}
          name={`frontier ${scorer}`}
          title={<b>The frontier of {scorer}: the best votes and cascades that these samples allow</b>}
        >
          {() => <FrontierView scorer={scorer} journal={opening.journal} />}
        </Fold>
      ))}
      <Trials summary={trials} />
    </>
  );
}

function nameSection({ metrics, classes }: SweepReport, { text, scorer }: { text: string; scorer?: string }): string {
  if (scorer !== undefined) return `${metrics?.[text] ? 'Metric' : 'Score'}: ${text}`;
  return classes?.[text] ? `Classes: ${text}` : text.charAt(0).toUpperCase() + text.slice(1);
}

function NextSteps({ journal, labellable }: Page): JSX.Element {
  const { isWorkbench } = useContext(Source);
  return (
    <nav class="controls" aria-label="This sweep">
      <a href={linkAfresh({ page: 1 })}>Go to the trials</a>
      {isWorkbench &&
        labellable.map((scorer) => (
          <a key={scorer} href={linkToPage({ record: journal, label: scorer })}>
            Label outputs for {scorer}
          </a>
        ))}
    </nav>
  );
}

function FrontierView({ scorer, journal }: { scorer: string; journal: string }): JSX.Element {
  const { value, error } = useAnswer('frontier', [['scorer', scorer]]);
  const plot = useMemo(() => value && plotOf('frontier', value.plot), [value]);
  if (!value || !plot) return error ? <Alert>{error}</Alert> : <p class="muted">Trying the designs…</p>;
  return (
    <section class="frontier">
      <Chart plot={plot} />
      <Report sections={value.sections} hasTrials={false} />
      <p class="label">Write each of these as a plan</p>
      <Command text={`frontier ${shellWord(journal)} --scorer ${shellWord(scorer)}`} />
    </section>
  );
}
