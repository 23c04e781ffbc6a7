import type { JSX } from 'preact';
import { clip, plural } from '../../../base/text.js';
import {
  couldNotRun,
  type Ended,
  expectsAnything,
  NOT_REACHED,
  type ScenarioReport,
} from '../../../records/runs/scenario-report.js';
import type { TraceStep } from '../../../report/traces/trace.js';
import type { Remembered } from '../../../roles/actor/memory/memory.js';
import { linkTo } from '../shared/address.js';
import { Passage } from '../shared/text.js';
import { Badge, Fold, Table, useFirst } from '../shared/widgets.js';
import { ActionView } from './step-view.js';

function Verdict({ holds }: { holds: boolean }): JSX.Element {
  return <Badge tone={holds ? 'good' : 'bad'}>{holds ? 'passed' : 'failed'}</Badge>;
}

/** Nothing, if it expects nothing. One that could not run says nothing of the agent. */
export function ScenarioBadge({ report, ended }: { report: ScenarioReport; ended: Ended }): JSX.Element | null {
  if (couldNotRun(ended)) return <Badge tone="warn">error ({ended.reason})</Badge>;
  return expectsAnything(report) ? <Verdict holds={report.passed} /> : null;
}

export function Verdicts({ report, ended }: { report: ScenarioReport; ended: Ended }): JSX.Element {
  const { turns, actions, blocks, expectations, unchecked = [], findings, roundup } = report;
  return (
    <section class="output">
      <h2>
        Scenario <ScenarioBadge report={report} ended={ended} />
      </h2>
      <p>
        {plural(turns, 'turn')}, {plural(actions, 'action')}, {blocks} blocked
      </p>
      {expectations.map((each, at) => (
        <p key={at} class="expectation">
          {each.detail === NOT_REACHED ? <span class="badge">not run</span> : <Verdict holds={each.passed} />}{' '}
          <b>{each.description ?? each.type}</b> {each.expected && <span>({each.expected})</span>}{' '}
          <span class="muted">{each.detail}</span>
        </p>
      ))}
      {unchecked.length > 0 && <p class="muted">Unchecked: {unchecked.join(', ')}</p>}
      {findings.map((finding, at) => (
        <Passage key={at} label="Finding" value={finding} />
      ))}
      {roundup && (
        <Passage
          label="Roundup"
          value={[
            roundup.summary,
            ...roundup.issues.map((text) => `Issue: ${text}`),
            ...roundup.recommendations.map((text) => `Recommendation: ${text}`),
          ].join('\n')}
        />
      )}
    </section>
  );
}

export function Turns({ steps, memory }: { steps: TraceStep[]; memory: Remembered }): JSX.Element {
  const starts = steps.flatMap(({ percept }, place) => (percept ? [{ percept, place }] : []));
  const [shown, more] = useFirst(starts, 30, 'turns');
  const { causalLinks, concepts, pain, episodes } = memory;
  return (
    <>
      <h3>Turns</h3>
      {shown.map(({ percept, place }, at) => (
        <section key={place} class="effect turn">
          <p>
            <a href={linkTo({ step: place + 1 })}>Step {place + 1}</a>
          </p>
          <Passage label={`Percept (${percept.source})`} value={percept.text} />
          {steps
            .slice(place, starts[at + 1]?.place)
            .flatMap(({ actions }) => actions)
            .map((action, key) => (
              <ActionView key={key} action={action} />
            ))}
        </section>
      ))}
      {more}
      <h3>Memory</h3>
      {causalLinks.length > 0 && (
        <Table
          head={['causal link', 'valence', 'value', 'confidence', 'observations']}
          rows={causalLinks.map((link) => [
            link.event,
            link.valence,
            Number(link.value.toFixed(3)),
            Number(link.confidence.toFixed(3)),
            link.observations,
          ])}
        />
      )}
      <Fold title={plural(episodes.length, 'episode')}>
        {() => (
          <Table
            head={['turn', 'kind', 'text', 'salience', 'novelty']}
            rows={episodes.map((each) => [each.turn, each.kind, clip(each.text, 500), each.salience, each.novelty])}
          />
        )}
      </Fold>
      <Fold title={plural(concepts.length, 'concept')}>
        {() => <Table head={['concept', 'percepts']} rows={concepts.map(({ name, percepts }) => [name, percepts])} />}
      </Fold>
      {pain.length > 0 && (
        <Fold open title={plural(pain.length, 'pain signal')}>
          {() => (
            <Table
              head={['turn', 'type', 'intensity', 'counted against']}
              rows={pain.map((each) => [each.turn, each.type, each.intensity, each.against])}
            />
          )}
        </Fold>
      )}
    </>
  );
}
