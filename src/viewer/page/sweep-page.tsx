import type { JSX } from 'preact';
import { plural } from '../../base/text.js';
import type { SweepUsage } from '../../experiment/report-types.js';
import { sectionsOf } from '../../report/sections.js';
import type { Opening } from '../page-data.js';
import { SweepPlots } from './sweep-plots.js';
import { Trials } from './trials.js';
import { Alert, dollars, Figures, StatusBadge, Table } from './widgets.js';

export function SweepPage({ title, report, leftOut, maxMegabytes }: Extract<Opening, { kind: 'sweep' }>): JSX.Element {
  const { status, journal, digest, variants, scoring } = report;
  const sections = sectionsOf(report);
  const total = (figure: keyof SweepUsage): number =>
    variants.reduce((sum, { usage }) => sum + usage[figure], scoring[figure]);
  return (
    <>
      <header>
        <h1>
          {title} <StatusBadge status={status === 'completed' ? status : 'incomplete'} />
        </h1>
        <p class="muted">
          {journal} · digest <code>{digest}</code>
        </p>
        {sections.map((section, at) => section.kind === 'alert' && <Alert key={at}>{section.text}</Alert>)}
        <Figures
          of={{
            trials: variants.reduce((sum, { trials }) => sum + trials, 0),
            calls: total('calls'),
            tokens: total('inputTokens') + total('outputTokens'),
            cost: dollars(total('costUsd')),
          }}
        />
      </header>
      {sections.map((section, at) => {
        if (section.kind === 'table') return <Table key={at} {...section} />;
        if (section.kind === 'heading')
          return (
            <section key={at}>
              <h2>Score: {section.text}</h2>
              <SweepPlots report={report} scorer={section.text} />
            </section>
          );
        return section.kind === 'text' && <p key={at}>{section.text}</p>;
      })}
      <h2>Trials</h2>
      {leftOut > 0 && (
        <p id="left-out">
          To keep this page small, it holds {maxMegabytes} MB of transcripts, first those of rows on which variants
          disagree. It leaves out {plural(leftOut, 'trial')}, marked † below. Select one for the command that opens it.
        </p>
      )}
      <Trials report={report} />
    </>
  );
}
