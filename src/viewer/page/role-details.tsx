import { barX, dot, line, ruleX, text } from '@observablehq/plot';
import type { JSX } from 'preact';
import type { Json } from '../../base/json.js';
import { asText } from '../../base/json.js';
import { clip } from '../../base/text.js';
import type { RunTrace, TraceStep } from '../../report/trace.js';
import type { SearchDetails } from '../../roles/search/search.js';
import type { Assessment } from '../../roles/simulation/assess.js';
import { Chart, INKS } from './figure.js';
import { SearchView } from './search-view.js';
import { Figures, Table } from './widgets.js';

type Tally = { tally: { answer: Json; votes: number }[]; abstentions: number };

const PLOTTED_ANSWERS = 15;

export function RoleDetails({
  trace,
  step: { agent, activation, details },
}: {
  trace: RunTrace;
  step: TraceStep;
}): JSX.Element | null {
  const role = trace.topology.agents.find(({ name }) => name === agent)?.role;
  const name = `${agent}/${activation}`;
  if (details === undefined) return null;
  if (role === 'search') return <SearchView search={details as SearchDetails} />;
  if (role === 'simulation') return <SimulationView name={name} assessment={details as Assessment} />;
  return role === 'vote' ? <TallyView name={name} {...(details as Tally)} /> : null;
}

function SimulationView({ name, assessment }: { name: string; assessment: Assessment }): JSX.Element {
  const { recommendation, confidence, risk, confidenceLabel, riskLabel, odds, steps } = assessment;
  const walk = [{ confidence: 0.5, risk: 0 }, ...steps].map((figures, step) => ({ ...figures, step }));
  const marks = (['confidence', 'risk'] as const).flatMap((y, at) => [
    line(walk, { x: 'step', y, stroke: INKS[at], strokeDasharray: at > 0 ? '5 3' : undefined }),
    dot(walk, { x: 'step', y, fill: INKS[at], symbol: at > 0 ? 'square' : 'circle' }),
    text(walk.slice(-1), {
      x: 'step',
      y,
      text: () => y,
      dx: 8,
      dy: at > 0 === confidence > risk ? 6 : -6,
      textAnchor: 'start',
    }),
  ]);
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
        title={`Confidence and risk by step: ${name}`}
        options={() => ({
          height: 220,
          marginRight: 80,
          marginBottom: 36,
          x: { interval: 1, type: 'linear', tickFormat: 'd' },
          y: { domain: [0, 1], grid: true, label: null },
          marks,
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

function TallyView({ name, tally, abstentions }: Tally & { name: string }): JSX.Element {
  const bars = tally.slice(0, PLOTTED_ANSWERS);
  const label = (at: number): string => clip(asText(bars[at]?.answer), 20);
  const y = (_bar: unknown, at: number): number => at;
  return (
    <>
      {bars.length > 0 && (
        <Chart
          title={`Votes: ${name}`}
          options={() => ({
            marginLeft: 20 + 7 * Math.max(...bars.map((_, at) => label(at).length)),
            x: { axis: null },
            y: { tickFormat: label, label: null },
            marks: [
              barX(bars, { x: 'votes', y, fill: INKS[0] }),
              text(bars, { x: 'votes', y, text: 'votes', dx: 10 }),
              ruleX([0]),
            ],
          })}
        />
      )}
      <Table
        head={['answer', 'votes']}
        rows={[
          ...tally.map(({ answer, votes }) => [clip(asText(answer), 500), votes]),
          [<i key="none">abstentions</i>, abstentions],
        ]}
      />
    </>
  );
}
