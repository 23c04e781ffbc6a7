import type { JSX } from 'preact';
import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import { plural } from '../../base/text.js';
import { taintText } from '../../plan/packet.js';
import { lacksTokens, listCostFigures } from '../../report/paid-text.js';
import type { RunTrace, TraceStep } from '../../report/trace.js';
import type { RunSummary } from '../page-data.js';
import { goTo, linkTo, useAddress } from './address.js';
import { EnvironmentView } from './environment-view.js';
import { usePart } from './parts.js';
import { RoleDetails } from './role-details.js';
import { Turns, Verdicts } from './scenario-view.js';
import { SearchBox } from './search-box.js';
import { matching, StepList } from './step-list.js';
import { StepView } from './step-view.js';
import { Passage, Sought } from './text.js';
import { TopologyGraph } from './topology.js';
import { Alert, Badge, Figures, Fold, StatusBadge, Table } from './widgets.js';

export function RunPage({ run }: { run: RunSummary }): JSX.Element {
  const trace = usePart<RunTrace>(0);
  const address = useAddress();
  const place = Number(address.get('step') ?? 0) - 1;
  const step = trace?.steps[place];
  const sought = (address.get('q') ?? '').trim().toLowerCase();
  const pane = useRef<HTMLElement>(null);
  const places = useMemo(() => (trace ? matching(trace, sought) : []), [trace, sought]);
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
  useLayoutEffect(() => {
    const top = pane.current?.getBoundingClientRect().top ?? 0;
    if (step && (top < 0 || top > innerHeight / 2)) pane.current?.scrollIntoView();
  }, [step]);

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
    <Sought.Provider value={sought}>
      <RunHead run={run} />
      {run.scenario ? (
        <Verdicts report={run.scenario} />
      ) : (
        <section class="output">
          <h2>Output</h2>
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
                ? `${sought && `${places.length} of `}${plural(trace.steps.length, 'step')}`
                : 'Unpacking the steps…'}
            </p>
            {trace && <StepList key={sought} trace={trace} places={places} current={place} />}
          </nav>
        </aside>
        <section ref={pane} id="pane">
          <div class="controls">
            {move('← Previous', previous)}
            {move(step ? 'Next →' : 'First step →', next)}
            {step && <a href={linkTo({ step: null, call: null })}>Overview</a>}
          </div>
          {trace &&
            (step ? (
              <StepView key={place} trace={trace} place={place} link={linkTo({ step: place + 1, call: null })} />
            ) : (
              <Overview trace={trace} />
            ))}
        </section>
      </div>
    </Sought.Provider>
  );
}

export function RunHead({ run }: { run: RunSummary }): JSX.Element {
  const { title, name, status, reason, error, taints, usage, seed, digest, paid, scenario, missing } = run;
  const isJudged =
    status === 'completed' && scenario && scenario.expectations.length + (scenario.unchecked?.length ?? 0) > 0;
  return (
    <header>
      <h1>
        {title}{' '}
        {isJudged ? (
          <Badge tone={scenario.passed ? 'good' : 'bad'}>{scenario.passed ? 'passed' : 'failed'}</Badge>
        ) : (
          <StatusBadge status={status} reason={reason} />
        )}
      </h1>
      <p class="muted">
        {name} · seed {seed} · digest <code>{digest}</code>
      </p>
      {error && <Alert>{error}</Alert>}
      {missing && <Alert>{missing}</Alert>}
      {taints.length > 0 && <Alert>Tainted: {taintText(taints)}</Alert>}
      <Figures
        of={{
          calls: usage.calls,
          ...(lacksTokens(usage)
            ? { tokens: 'unknown' }
            : { 'input tokens': usage.inputTokens, 'output tokens': usage.outputTokens }),
          ...listCostFigures(paid, usage),
          ...(usage.invalidReplies > 0 && { 'invalid replies': usage.invalidReplies }),
        }}
      />
    </header>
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
          <RoleDetails trace={trace} step={steps[place] as TraceStep} number={place + 1} />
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
