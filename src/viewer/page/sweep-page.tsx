import type { JSX } from 'preact';
import { plural } from '../../base/text.js';
import type { Comparison } from '../../records/doubts.js';
import { dollars } from '../../report/figures.js';
import { lacksTokens, listCostFigures, sumReportUsage } from '../../report/paid-text.js';
import { plotsOf } from '../../report/plots/report-plots.js';
import { sectionsOf } from '../../report/sections.js';
import type { Opening } from '../page-data.js';
import { Chart } from './figure.js';
import { SweepHead } from './sweep-head.js';
import { trialsLink } from './trial-filter.js';
import { Trials } from './trials.js';
import { Table } from './widgets.js';

export function SweepPage({ title, report, trials }: Extract<Opening, { kind: 'sweep' }>): JSX.Element {
  const { variants, scoring } = report;
  const sections = sectionsOf(report);
  const plots = plotsOf(report);
  const ofPlans = (figure: 'calls' | 'costUsd'): number => variants.reduce((sum, { usage }) => sum + usage[figure], 0);
  const total = sumReportUsage(report);
  const figures = {
    trials: variants.reduce((sum, variant) => sum + variant.trials, 0),
    calls: total.calls,
    tokens: lacksTokens(total) ? 'unknown' : total.inputTokens + total.outputTokens,
    ...listCostFigures(report.paid, total),
    ...(scoring.calls > 0 && {
      "the variants' part": `${dollars(ofPlans('costUsd'))}, ${plural(ofPlans('calls'), 'call')}`,
      "the judges' part": `${dollars(scoring.costUsd)}, ${plural(scoring.calls, 'call')}`,
    }),
  };
  return (
    <>
      <SweepHead title={title} report={report} sections={sections} trials={trials} figures={figures} />
      {sections.map((section, at) => {
        if (section.kind === 'table') return <Table key={at} {...section} />;
        if (section.kind === 'text')
          return (
            <p key={at}>
              {section.text} {section.comparison && <Wins {...section.comparison} />}
            </p>
          );
        if (section.kind === 'alert') return null;
        return (
          <section key={at}>
            <h2>
              {section.scorer === undefined
                ? `The ${section.text}`
                : `${report.metrics?.[section.text] ? 'Metric' : 'Score'}: ${section.text}`}
            </h2>
            <div class="plots">
              {plots.map((plot) => plot.scorer === section.scorer && <Chart key={plot.name} plot={plot} />)}
            </div>
          </section>
        );
      })}
      <Trials summary={trials} />
    </>
  );
}

function Wins({ baseline, variant, scorer, wins, losses }: Comparison): JSX.Element {
  const link = (rows: number, winner: string, side: string): JSX.Element | false =>
    rows > 0 && (
      <a class="wins" href={trialsLink({ a: baseline, b: variant, scorer, wins: side })}>
        See the {plural(rows, 'row')} that {winner} wins.
      </a>
    );
  return (
    <>
      {link(wins, variant, 'b')} {link(losses, baseline, 'a')}
    </>
  );
}
