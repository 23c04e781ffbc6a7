import type { JSX } from 'preact';
import { plural } from '../../base/text.js';
import type { RunTrace } from '../../report/trace.js';
import type { Opening } from '../page-data.js';
import { usePart } from './parts.js';
import { RunHead } from './run-page.js';
import { Verdicts } from './scenario-view.js';
import { StepView } from './step-view.js';
import { Passage, Patch } from './text.js';
import { Fold, useFirst } from './widgets.js';

const NAMES = ['− first run', '+ second run'];

export function PairPage({ runs, changes, parting }: Extract<Opening, { kind: 'pair' }>): JSX.Element {
  const traces = [usePart<RunTrace>(0), usePart<RunTrace>(1)];
  const places = traces.map(
    (trace) =>
      trace?.steps.findIndex(
        ({ agent, activation }) => agent === parting?.agent && activation === parting.activation,
      ) ?? -1,
  );
  const from = Math.max(0, places.find((place) => place >= 0) ?? 0);
  const patch = (diff: string): JSX.Element => <Patch text={diff.replace(/^ {2}/gm, '')} />;
  return (
    <>
      <div class="pair">
        {runs.map((run, side) => (
          <div key={side}>
            <p class="label">{NAMES[side]}</p>
            <RunHead run={run} />
            {run.scenario ? <Verdicts report={run.scenario} /> : <Passage label="Output" value={run.output} />}
          </div>
        ))}
      </div>
      {changes.map(({ what, diff }) => (
        <section key={what}>
          <h3>Given differently: {what}</h3>
          {patch(diff)}
        </section>
      ))}
      <h2 id="parting">
        {parting
          ? `They part at ${parting.agent}, activation ${parting.activation}, in ${parting.what}`
          : 'The runs did the same'}
      </h2>
      {parting && patch(parting.diff)}
      {traces.every(Boolean) && (
        <>
          {from > 0 && (
            <Fold title={`${plural(from, 'step')} in common`}>
              {() => <SideBySide names={NAMES} traces={traces} from={0} to={from} />}
            </Fold>
          )}
          <SideBySide names={NAMES} traces={traces} from={from} />
        </>
      )}
    </>
  );
}

/** The steps of several runs, in rows. On a narrow screen they take turns, so each has its run's name. */
export function SideBySide({
  names,
  traces,
  from,
  to,
}: {
  names: string[];
  traces: (RunTrace | undefined)[];
  from: number;
  to?: number;
}): JSX.Element {
  const end = to ?? Math.max(...traces.map((trace) => trace?.steps.length ?? 0));
  const [places, more] = useFirst(
    Array.from({ length: end - from }, (_, at) => from + at),
    10,
  );
  return (
    <>
      {places.map((place) => (
        <div key={place} class="pair ruled">
          {traces.map((trace, side) => (
            <div key={side}>
              {trace?.steps[place] && (
                <>
                  <p class="label">{names[side]}</p>
                  <StepView trace={trace} place={place} />
                </>
              )}
            </div>
          ))}
        </div>
      ))}
      {more}
    </>
  );
}
