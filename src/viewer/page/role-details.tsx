import type { JSX } from 'preact';
import type { Json } from '../../base/json.js';
import { asText } from '../../base/json.js';
import { clip, plural } from '../../base/text.js';
import { readable } from '../../records/readable.js';
import { plotOf } from '../../report/plots/report-plots.js';
import { rowPlot } from '../../report/plots/row-plot.js';
import type { RunTrace, TraceStep } from '../../report/trace.js';
import type { Assessment } from '../../roles/simulation/assess.js';
import type { VoteView } from '../../roles/vote.js';
import { Chart } from './figure.js';
import { SearchView } from './search-view.js';
import { Figures, Table } from './widgets.js';

type Tally = { tally: { answer: Json; votes: number }[]; abstentions: number };

const PLOTTED_ANSWERS = 15;
/** The table has a longer answer whole. */
const PLOTTED_CHARACTERS = 300;

/** `number` is the step's, where the page can link to it. */
export function RoleDetails({
  trace,
  step,
  number,
}: {
  trace: RunTrace;
  step: TraceStep;
  number?: number;
}): JSX.Element | null {
  const { agent, activation, details, view } = step;
  const role = trace.topology.agents.find(({ name }) => name === agent)?.role;
  const name = `${agent}/${activation}`;
  if (role === 'search' && view !== undefined) return <SearchView trace={trace} step={step} number={number} />;
  if (details === undefined) return null;
  if (role === 'simulation') return <SimulationView name={name} assessment={details as Assessment} />;
  return role === 'vote' ? <TallyView name={name} {...(details as Tally)} {...(view as VoteView)} /> : null;
}

function SimulationView({ name, assessment }: { name: string; assessment: Assessment }): JSX.Element {
  const { recommendation, confidence, risk, confidenceLabel, riskLabel, odds, steps } = assessment;
  const walk = [{ confidence: 0.5, risk: 0 }, ...steps].map((figures, step) => ({ ...figures, step }));
  const traces = (['confidence', 'risk'] as const).map((each, series) => ({
    name: each,
    series,
    points: walk.map((point) => ({ x: point.step, y: point[each] })),
  }));
  return (
    <>
      <Figures
        of={{ recommendation, [`confidence (${confidenceLabel})`]: confidence, [`risk (${riskLabel})`]: risk }}
      />
      <p>
        Odds:{' '}
        {Object.entries(odds)
          .map(([kind, chance]) => `${kind} ${(100 * chance).toFixed(1)}%`)
          .join(', ')}
      </p>
      <Chart
        plot={plotOf('walk', {
          title: `Confidence and risk by step: ${name}`,
          x: 'step',
          y: 'from 0 to 1',
          traces,
          xCounts: 'steps',
        })}
      />
      <Table
        head={['step', 'description', 'outcome', 'probability', 'confidence', 'risk']}
        rows={steps.map((step, at) => [
          at + 1,
          step.description,
          step.outcome,
          step.probability,
          step.confidence,
          step.risk,
        ])}
      />
    </>
  );
}

function TallyView({
  name,
  tally,
  abstentions,
  voters = [],
  abstainers = [],
  winner,
}: Tally & Partial<VoteView> & { name: string }): JSX.Element {
  const tied = tally.filter(({ votes }) => votes === tally[0]?.votes).length;
  const bars = tally.slice(0, PLOTTED_ANSWERS).map(({ answer, votes }, at) => ({
    name: `${at === winner ? '★ ' : ''}${clip(asText(answer).replace(/\s+/g, ' '), PLOTTED_CHARACTERS)}`,
    value: votes,
    text: plural(votes, 'vote'),
    series: Number(at !== winner),
  }));
  const title = `Votes: ${name}`;
  const outcome = (at: number): string =>
    at === winner ? (tied > 1 ? '★ wins the tie' : '★ wins') : at < tied ? 'tied' : '';
  return (
    <>
      {bars.length > 0 && (
        <Chart plot={{ name: 'votes', title, draw: (width) => rowPlot(title, 'votes', bars, width, 'bar') }} />
      )}
      <Table
        head={['answer', 'votes', 'voters', 'outcome']}
        rows={[
          ...tally.map(({ answer, votes }, at) => [
            <span key="answer" class="lines">
              {readable(answer)}
            </span>,
            votes,
            voters[at]?.join(', '),
            outcome(at),
          ]),
          [<i key="none">abstentions</i>, abstentions, abstainers.join(', '), ''],
        ]}
      />
    </>
  );
}
