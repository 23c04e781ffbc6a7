import type { JSX } from 'preact';
import { plural } from '../../base/text.js';
import type { SweepOutcome } from '../../records/report-types.js';
import type { Notice, Section } from '../../report/section.js';
import type { TrialsSummary } from '../page-data.js';
import { trialsLink } from './trial-filter.js';
import { Alert, Figures, StatusBadge } from './widgets.js';

type Props = {
  title: string;
  report: SweepOutcome;
  sections: Section[];
  trials: TrialsSummary;
  figures: Record<string, string | number>;
};

export function SweepHead({
  title,
  report: { status, journal, digest },
  sections,
  trials,
  figures,
}: Props): JSX.Element {
  const { damaged } = trials;
  const own: (Notice | false)[] = [
    damaged > 0 && {
      kind: 'alert',
      marks: 'record:damaged',
      text: `The files of ${plural(damaged, 'trial')} are damaged or were edited. The scores are still those that the sweep recorded.`,
    },
  ];
  const alerts = [...own, ...sections].flatMap((section) => (section && section.kind === 'alert' ? section : []));
  return (
    <header>
      <h1>
        {title} <StatusBadge status={status === 'completed' ? status : 'incomplete'} />
      </h1>
      <p class="muted">
        {journal} · digest <code>{digest}</code>
      </p>
      {alerts.map(({ text, marks }, at) => (
        <Alert key={at}>
          {text} {marks && <a href={trialsLink({ only: marks })}>See these trials.</a>}
        </Alert>
      ))}
      <Figures of={figures} />
    </header>
  );
}
