import type { JSX } from 'preact';
import { useContext, useRef } from 'preact/hooks';
import { plural } from '../../../base/text.js';
import type { Opening } from '../../page-data.js';
import { useArrival } from '../shared/address.js';
import { SearchBox } from '../shared/search-box.js';
import { useAnswer } from '../shared/source.js';
import { Passage, Patch, Sought } from '../shared/text.js';
import { Alert, bringIntoView, Fold } from '../shared/widgets.js';
import { RunHead } from './run-head.js';
import { Verdicts } from './scenario-view.js';
import { SideBySide, useFoundSteps } from './side-by-side.js';
import { LinkedCall } from './step-view.js';

const NAMES = ['− first run', '+ second run'];

export function PairPage({ runs, changes, parting }: Extract<Opening, { kind: 'pair' }>): JSX.Element {
  const answers = [useAnswer('trace', [['side', '0']]), useAnswer('trace', [['side', '1']])];
  const sides = runs.map((run, side) => ({ name: NAMES[side] as string, trace: answers[side]?.value, run }));
  const places = sides.map(
    ({ trace }) =>
      trace?.steps.findIndex(
        ({ agent, activation }) => agent === parting?.agent && activation === parting.activation,
      ) ?? -1,
  );
  const from = Math.max(0, places.find((place) => place >= 0) ?? 0);
  const sought = useContext(Sought);
  const found = useFoundSteps(sides);
  const [heading, steps] = [useRef<HTMLHeadingElement>(null), useRef<HTMLDivElement>(null)];
  useArrival(true, () => bringIntoView(heading.current));
  const problem = answers[0]?.error ?? answers[1]?.error;
  const patch = (diff: string): JSX.Element => <Patch text={diff.replace(/^ {2}/gm, '')} />;
  return (
    <>
      <div class="pair">
        {runs.map((run, side) => (
          <div key={side}>
            <p class="label">{NAMES[side]}</p>
            <RunHead run={run} />
          </div>
        ))}
      </div>
      <h2 id="parting" ref={heading}>
        {parting
          ? `They part at ${parting.agent}, activation ${parting.activation}, in ${parting.what}`
          : 'The runs did the same'}
      </h2>
      {parting && patch(parting.diff)}
      {changes.map(({ what, diff }) => (
        <section key={what} class="given">
          <h3>Given differently: {what}</h3>
          {patch(diff)}
        </section>
      ))}
      <div class="pair">
        {runs.map((run, side) => (
          <div key={side} class="output">
            {run.scenario ? (
              <Verdicts report={run.scenario} ended={run} />
            ) : (
              <Passage label={`${NAMES[side]}: output`} value={run.output} />
            )}
          </div>
        ))}
      </div>
      <div class="controls" ref={steps}>
        <SearchBox label="Search both runs" onEnter={() => steps.current?.scrollIntoView()} />
        <span class="muted" id="found" aria-live="polite">
          {sought && `${plural(found.size, 'step')} found`}
        </span>
      </div>
      {problem && <Alert>{problem}</Alert>}
      {sides.every(({ trace }) => trace) && (
        <div class="fills">
          {from > 0 && !sought && (
            <Fold title={`${plural(from, 'step')} in common`}>
              {() => <SideBySide sides={sides} from={0} to={from} />}
            </Fold>
          )}
          <LinkedCall.Provider value={(!sought && parting?.key) || null}>
            <SideBySide sides={sides} from={sought ? 0 : from} />
          </LinkedCall.Provider>
        </div>
      )}
    </>
  );
}
