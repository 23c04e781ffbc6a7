import type { JSX } from 'preact';
import { plural } from '../../../base/text.js';
import { taintText } from '../../../plan/packet.js';
import { couldNotRun, expectsAnything } from '../../../records/runs/scenario-report.js';
import { dollars } from '../../../report/figures.js';
import { lacksTokens, listCostFigures } from '../../../report/paid-text.js';
import type { RunSummary } from '../../page-data.js';
import { Origin, RecordLink } from '../shared/provenance.js';
import { Alert, Figures, StatusBadge, scoreText } from '../shared/widgets.js';
import { ScenarioBadge } from './scenario-view.js';

export function RunHead({ run }: { run: RunSummary }): JSX.Element {
  const { title, state, status, reason, error, taints, usage, seed, digest, paid, scenario, missing, sweep, scoring } =
    run;
  return (
    <header>
      <h1>
        {title}{' '}
        {scenario && (status === 'completed' ? expectsAnything(scenario) : status === 'failed' && couldNotRun(run)) ? (
          <ScenarioBadge report={scenario} ended={run} />
        ) : (
          <StatusBadge status={state} reason={reason} />
        )}
      </h1>
      <Origin of={run}>
        {sweep !== undefined && (
          <>
            {' '}
            · a trial of <RecordLink path={sweep} />
          </>
        )}{' '}
        · seed {seed} · digest <code>{digest}</code>
      </Origin>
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
          ...(scoring?.calls && {
            'its judges, besides': `${plural(scoring.calls, 'call')}, ${dollars(scoring.costUsd)} (${dollars(scoring.paidUsd)} paid)`,
          }),
          ...Object.fromEntries(
            Object.entries(run.scores ?? {}).map(([name, score]) => [
              `score: ${name}`,
              score === null ? 'none' : scoreText(score),
            ]),
          ),
        }}
      />
    </header>
  );
}
