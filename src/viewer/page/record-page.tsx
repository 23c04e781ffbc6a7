import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { makeSearchPattern } from '../../base/search-pattern.js';
import type { Opening } from '../page-data.js';
import { PairPage } from './run/pair-page.js';
import { RunPage } from './run/run-page.js';
import { readAddress } from './shared/address.js';
import { Sought } from './shared/text.js';
import { useTitle } from './shared/widgets.js';
import { ChangesPage } from './sweep/changes-page.js';
import { OptimizePage } from './sweep/optimize-page.js';
import { SweepPage } from './sweep/sweep-page.js';
import { WhyPage } from './sweep/why-page.js';

export function RecordPage({ opening }: { opening: Opening }): JSX.Element {
  const { kind } = opening;
  useTitle(
    kind === 'pair'
      ? 'Two runs'
      : kind === 'changes'
        ? 'Two sweeps'
        : kind === 'run'
          ? opening.run.title
          : opening.title,
  );
  const text = (readAddress().get('q') ?? '').trim();
  const sought = useMemo(() => (text === '' ? undefined : makeSearchPattern(text)), [text]);
  return (
    <Sought.Provider value={sought}>
      {kind === 'run' && <RunPage run={opening.run} />}
      {kind === 'pair' && <PairPage {...opening} />}
      {kind === 'changes' && <ChangesPage {...opening} />}
      {kind === 'sweep' && <SweepPage {...opening} />}
      {kind === 'optimize' && <OptimizePage {...opening} />}
      {kind === 'why' && <WhyPage {...opening} />}
    </Sought.Provider>
  );
}
