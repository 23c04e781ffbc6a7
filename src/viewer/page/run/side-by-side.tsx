import type { JSX } from 'preact';
import { useContext, useMemo } from 'preact/hooks';
import type { RunTrace } from '../../../report/traces/trace.js';
import { Scope } from '../shared/place.js';
import { Sought } from '../shared/text.js';
import { findSteps } from './activation.js';
import { type Commanded, CommandedRun } from './commands.js';
import { useNarrowed } from './effect-view.js';
import { StepView } from './step-view.js';

const BATCH = 10;

type Side = { name: string; trace: RunTrace | undefined; run: Commanded };

/** The places at which a step of either side has what is sought. */
export function useFoundSteps(sides: Side[]): Set<number> {
  const sought = useContext(Sought);
  return useMemo(
    () => new Set(sides.flatMap(({ trace }) => (trace && sought ? findSteps(trace, sought) : []))),
    [sought, sides[0]?.trace, sides[1]?.trace],
  );
}

/** The steps of two runs, in rows. On a narrow screen they take turns, so each has its run's name. */
export function SideBySide({ sides, from, to }: { sides: Side[]; from: number; to?: number }): JSX.Element {
  const end = to ?? Math.max(...sides.map(({ trace }) => trace?.steps.length ?? 0));
  const [found, scope, sought] = [useFoundSteps(sides), useContext(Scope), useContext(Sought)];
  const all = Array.from({ length: end - from }, (_, at) => from + at);
  const [places, narrowed, more] = useNarrowed(
    all,
    (place) => found.has(place),
    BATCH,
    `steps ${from} ${sought?.source}`,
  );
  return (
    <>
      {narrowed}
      {places.map((place) => (
        <div key={place} class="pair ruled">
          {sides.map(({ name, trace, run }) => (
            <div key={name}>
              {trace?.steps[place] && (
                <Scope.Provider value={`${scope} ${name}`}>
                  <CommandedRun.Provider value={run}>
                    <p class="label">{name}</p>
                    <StepView trace={trace} place={place} />
                  </CommandedRun.Provider>
                </Scope.Provider>
              )}
            </div>
          ))}
        </div>
      ))}
      {more}
    </>
  );
}
