import type { JSX } from 'preact';
import { plural } from '../../../base/text.js';
import type { SweepUsage } from '../../../journal/spending.js';
import { dollars } from '../../../report/figures.js';
import { lacksTokens, listCostFigures } from '../../../report/paid-text.js';
import type { Notice, Section } from '../../../report/sections/section.js';
import type { Progress, SweepOpening } from '../../page-data.js';
import { linkAfresh } from '../shared/address.js';
import { Origin } from '../shared/provenance.js';
import { Figures, StatusBadge } from '../shared/widgets.js';
import { Report } from './sections.js';

type Shown = Record<string, string | number>;

/** `counts` stand before the figures of `usage`, and `more` after them. */
type Props = { opening: SweepOpening; sections: Section[]; usage: SweepUsage; counts: Shown; more?: Shown };

export function SweepHead({ opening, sections, usage, counts, more }: Props): JSX.Element {
  const { title, state, report, trials, progress } = opening;
  const damaged = trials.held?.damaged ?? 0;
  const damage: Notice = {
    kind: 'alert',
    marks: 'record:damaged',
    text: `The files of ${plural(damaged, 'trial')} are damaged or were edited. The scores are still those that the sweep recorded.`,
  };
  const alerts = [...(damaged > 0 ? [damage] : []), ...sections.filter(({ kind }) => kind === 'alert')];
  return (
    <header>
      <h1>
        {title} <StatusBadge status={state} />
      </h1>
      <Origin of={opening}>
        {!progress && (
          <>
            {' '}
            · digest <code>{report.digest}</code>
          </>
        )}
      </Origin>
      {progress && <ProgressView {...progress} paidUsd={report.paid?.costUsd ?? 0} isElsewhere={state !== 'running'} />}
      <Report sections={alerts} />
      <Figures
        of={{
          ...counts,
          calls: usage.calls,
          tokens: lacksTokens(usage) ? 'unknown' : usage.inputTokens + usage.outputTokens,
          ...listCostFigures(report.paid, usage),
          ...more,
        }}
      />
    </header>
  );
}

function ProgressView(given: Progress & { paidUsd: number; isElsewhere: boolean }): JSX.Element {
  const { done, trials, running, failed, unfinished, paidUsd, capUsd, isElsewhere } = given;
  return (
    <section id="progress">
      {trials !== null && <progress value={done} max={trials} aria-label="Trials that are scored" />}
      <p>
        <b>{trials === null ? plural(done, 'trial') : `${done} of ${plural(trials, 'trial')}`}</b> scored,{' '}
        <a href={linkAfresh({ only: 'status:running' })}>{running} under way</a>, {failed} failed, {unfinished} stopped
        by a fault. {dollars(paidUsd)} paid, of at most {dollars(capUsd)}.
      </p>
      <p class="muted">
        The figures below are of the trials so far.{' '}
        {isElsewhere && 'Another machine holds its lock, and this one cannot tell whether that writer still lives.'}
      </p>
    </section>
  );
}
