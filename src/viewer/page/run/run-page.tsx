import type { JSX } from 'preact';
import { useContext, useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import { plural } from '../../../base/text.js';
import type { RunTrace } from '../../../report/traces/trace.js';
import type { RunSummary } from '../../page-data.js';
import { goTo, linkTo, readAddress, useArrival } from '../shared/address.js';
import { SearchBox } from '../shared/search-box.js';
import { useAnswer } from '../shared/source.js';
import { Passage, Sought } from '../shared/text.js';
import { Alert, bringIntoView, Fold, Table } from '../shared/widgets.js';
import { findActivation, findSteps } from './activation.js';
import { CommandedRun } from './commands.js';
import { EnvironmentView } from './environment-view.js';
import { RoleDetails } from './role-details.js';
import { RunHead } from './run-head.js';
import { Turns, Verdicts } from './scenario-view.js';
import { StepList } from './step-list.js';
import { findEarlierStep, LinkedCall, StepView } from './step-view.js';
import { TopologyGraph } from './topology.js';

export function RunPage({ run }: { run: RunSummary }): JSX.Element {
  const { value: trace, error } = useAnswer('trace', [['side', '0']]);
  const address = readAddress();
  const place = Number(address.get('step') ?? 0) - 1;
  const step = trace?.steps[place];
  const sought = useContext(Sought);
  const pane = useRef<HTMLElement>(null);
  const places = useMemo(() => (trace ? findSteps(trace, sought) : []), [trace, sought]);
  const [previous, next] = [places.findLast((each) => each < place), places.find((each) => each > place)];

  useLayoutEffect(() => {
    const onKey = ({ key, target, altKey, ctrlKey, metaKey }: KeyboardEvent): void => {
      const wanted = { ArrowRight: next, j: next, ArrowLeft: previous, k: previous }[key];
      if (wanted !== undefined && !(target instanceof HTMLInputElement || altKey || ctrlKey || metaKey))
        goTo({ step: wanted + 1, call: null });
    };
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  }, [previous, next]);
  useArrival(step !== undefined, () => {
    bringIntoView(pane.current);
    const linked = pane.current?.querySelector('.linked');
    if (linked) bringIntoView(linked);
    else pane.current?.querySelector('mark')?.scrollIntoView({ block: 'nearest' });
  });

  const nextOf = (agent: string): string | undefined => {
    const later = trace?.steps.findIndex((each, at) => each.agent === agent && at > place) ?? -1;
    const found = later >= 0 ? later : (trace?.steps.findIndex((each) => each.agent === agent) ?? -1);
    return found >= 0 ? linkTo({ step: found + 1, call: null }) : undefined;
  };
  const move = (label: string, to: number | undefined): JSX.Element => (
    <button
      type="button"
      aria-disabled={to === undefined}
      onClick={() => to !== undefined && goTo({ step: to + 1, call: null })}
    >
      {label}
    </button>
  );
  return (
    <CommandedRun.Provider value={run}>
      <RunHead run={run} />
      {error && <Alert>{error}</Alert>}
      {run.scenario ? (
        <Verdicts report={run.scenario} ended={run} />
      ) : (
        <section class="output">
          <h2>{run.reason === 'unfinished' ? 'Output so far' : 'Output'}</h2>
          <Passage value={run.output} />
        </section>
      )}
      <div class="columns">
        <aside>
          <TopologyGraph topology={run.topology} step={step} linkFor={nextOf} />
          <nav aria-label="Steps">
            <SearchBox
              label="Search prompts and replies"
              resets="call"
              onEnter={() => places.length > 0 && goTo({ step: (next ?? places[0] ?? 0) + 1, call: null })}
            />
            <p class="muted" aria-live="polite">
              {trace
                ? `${sought ? `${places.length} of ` : ''}${plural(trace.steps.length, 'step')}`
                : 'Reading the steps…'}
            </p>
            {trace && <StepList trace={trace} places={places} current={place} />}
          </nav>
        </aside>
        <section ref={pane} id="pane">
          <div class="controls">
            {move('← Previous', previous)}
            {move(step ? 'Next →' : 'First step →', next)}
            {step && <a href={linkTo({ step: null, call: null })}>Overview</a>}
          </div>
          {trace && !step && address.has('step') && <Alert>This run has no step "{address.get('step')}".</Alert>}
          {trace &&
            (step ? (
              <LinkedCall.Provider key={place} value={address.get('call')}>
                <StepView trace={trace} place={place} isLinked />
              </LinkedCall.Provider>
            ) : (
              <Overview trace={trace} />
            ))}
        </section>
      </div>
    </CommandedRun.Provider>
  );
}

function Overview({ trace }: { trace: RunTrace }): JSX.Element {
  const { steps, result, input, params, plan } = trace;
  const latest = new Map(
    steps.flatMap((step, place) =>
      step.details === undefined && step.view === undefined ? [] : [[step.agent, place] as const],
    ),
  );
  const usages = Object.entries(result.usage.byAgent);
  return (
    <>
      {input !== null && <Passage label="Input" value={input} />}
      <EnvironmentView left={trace.environment} />
      {[...latest].map(([agent, place]) => (
        <section key={agent}>
          <h3>
            {agent}, <a href={linkTo({ step: place + 1, call: null })}>step {place + 1}</a>
          </h3>
          <RoleDetails
            trace={trace}
            step={findActivation(trace, place, true)}
            findEarlier={(name) => findEarlierStep(trace, place, name, true)}
          />
        </section>
      ))}
      {trace.memory && <Turns steps={steps} memory={trace.memory} />}
      {usages.length > 0 && <h3>Usage by agent</h3>}
      {usages.length > 0 && (
        <Table
          head={['agent', 'calls', 'input tokens', 'output tokens', 'cost ($)']}
          rows={usages.map(([name, used]) => [name, used.calls, used.inputTokens, used.outputTokens, used.costUsd])}
        />
      )}
      {Object.keys(params).length > 0 && <Fold title="Parameters">{() => <Passage value={params} />}</Fold>}
      <Fold title="The plan">{() => <Passage value={plan.text} kind="code" />}</Fold>
    </>
  );
}
