import type { JSX } from 'preact';
import type { Opening } from '../../page-data.js';
import { Origin, RecordLink } from '../shared/provenance.js';
import { StatusBadge } from '../shared/widgets.js';
import { Report } from './sections.js';

export function ChangesPage({ sweeps, sections }: Extract<Opening, { kind: 'changes' }>): JSX.Element {
  return (
    <>
      <div class="pair">
        {sweeps.map((sweep, side) => (
          <header key={side}>
            <p class="label">
              {side === 0 ? 'before' : 'after'}: <RecordLink path={sweep.journal} />
            </p>
            <h1>
              {sweep.title} <StatusBadge status={sweep.state} />
            </h1>
            <Origin of={sweep} />
          </header>
        ))}
      </div>
      <h2>How the scores changed</h2>
      <Report sections={sections} hasTrials={false} />
    </>
  );
}
