import type { JSX } from 'preact';
import { plotOf } from '../../../report/plots/report-plots.js';
import type { RunTrace } from '../../../report/traces/trace.js';
import type { Assessment } from '../../../roles/simulation/assess.js';
import { Chart } from '../shared/figure.js';
import { Figures, Table } from '../shared/widgets.js';
import type { Activation } from './activation.js';
import { SearchView } from './search-view.js';
import { VoteView } from './vote-view.js';

type Props = { trace: RunTrace; step: Activation; findEarlier(agent: string): Activation | undefined };

export function RoleDetails({ trace, step, findEarlier }: Props): JSX.Element | null {
  const { key, role, details, view } = step;
  // Of an inner step that never ended, only a search has left something to view.
  if ((role ?? 'search') === 'search' && Array.isArray(view)) return <SearchView trace={trace} step={step} />;
  if (details === undefined) return null;
  if (role === 'simulation') return <SimulationView name={key} assessment={details as Assessment} />;
  return role === 'vote' ? <VoteView step={step} findEarlier={findEarlier} /> : null;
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
