import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { plural } from '../../../base/text.js';
import type { CandidateReport } from '../../../records/reports/optimize-report.js';
import { figure } from '../../../report/figures.js';
import { plotsOf } from '../../../report/plots/report-plots.js';
import { optimizeSections, verdictText } from '../../../report/sections/optimize-sections.js';
import { groupKey } from '../../../report/sections/section.js';
import type { FileChange, Opening } from '../../page-data.js';
import { linkAfresh } from '../shared/address.js';
import { Chart } from '../shared/figure.js';
import { Passage } from '../shared/text.js';
import { Badge, Fold } from '../shared/widgets.js';
import { WordDiff } from '../shared/word-diff.js';
import { Report } from './sections.js';
import { SweepHead } from './sweep-head.js';
import { Trials } from './trials.js';

type Page = Extract<Opening, { kind: 'optimize' }>;

export function OptimizePage(page: Page): JSX.Element {
  const { report, trials } = page;
  const { usage, winner, scorer } = report;
  const [sections, plots] = useMemo(() => [optimizeSections(report), plotsOf(report)] as const, [report]);
  const test = sections.find((section) => section.kind === 'table');
  return (
    <>
      <SweepHead opening={page} sections={sections} usage={usage} counts={{ trials: report.trials }} />
      {winner && test && (
        <section id="verdict">
          <h2>{verdictText(report)}</h2>
          <Report sections={[test]} />
          <p>
            The winner is {winner.id}, in <code>{winner.plan}</code>.{' '}
            <a href={linkAfresh({ scorer, [groupKey('split')]: 'test' })}>See the test rows.</a>
          </p>
          {winner.id !== report.candidates[0]?.id && <Descent page={page} winner={winner.id} />}
        </section>
      )}
      <h2>Candidates</h2>
      <p class="muted">
        Their means are those of {scorer} on the selection rows. The winner's is optimistic, since it was chosen for
        that.
      </p>
      <div class="plots">
        <div class="tree scrolls">
          <Family page={page} parent={null} />
        </div>
        {plots.map((plot) => (
          <Chart key={plot.name} plot={plot} />
        ))}
      </div>
      <Trials summary={trials} />
    </>
  );
}

function Descent({ page: { report, wholeChange }, winner }: { page: Page; winner: string }): JSX.Element {
  const find = (id: string | null): CandidateReport | undefined => report.candidates.find((each) => each.id === id);
  const line: CandidateReport[] = [];
  for (let each = find(winner); each && !line.includes(each); each = find(each.parent)) line.unshift(each);
  return (
    <>
      <h3>Its line of descent</h3>
      <ol id="descent">
        {line.map(({ id, change, mean, rows }) => (
          <li key={id}>
            <b>{id}</b>: {change}, {figure(mean)} on {plural(rows, 'row')}
          </li>
        ))}
      </ol>
      <h3>All that differs from the baseline, {report.candidates[0]?.id}</h3>
      <div id="whole-change">
        <Changes changes={wholeChange} />
      </div>
    </>
  );
}

function Changes({ changes = [] }: { changes: FileChange[] | undefined }): JSX.Element {
  return (
    <>
      {changes.map(({ path, before, after }) => (
        <WordDiff key={path} label={path} before={before} after={after} />
      ))}
    </>
  );
}

function Family({ page, parent }: { page: Page; parent: string | null }): JSX.Element | null {
  const children = page.report.candidates.filter((candidate) => candidate.parent === parent);
  if (children.length === 0) return null;
  return (
    <ul>
      {children.map((candidate) => (
        <li key={candidate.id}>
          <Candidate page={page} {...candidate} />
          <Family page={page} parent={candidate.id} />
        </li>
      ))}
    </ul>
  );
}

function Candidate({
  page,
  id,
  parent,
  change,
  reason,
  rows,
  mean,
  rejected,
}: CandidateReport & { page: Page }): JSX.Element {
  const wins = id === page.report.winner?.id;
  const title = (
    <span class={wins ? 'node winning' : 'node'}>
      {wins && '★ '}
      {id}: {change}{' '}
      {rejected === null ? (
        <span class="badge">
          {figure(mean)} on {plural(rows, 'row')}
        </span>
      ) : (
        <Badge tone="bad">rejected</Badge>
      )}
    </span>
  );
  if (parent === null) return title;
  return (
    <Fold name={id} title={title}>
      {() => (
        <>
          {rejected !== null && <Passage label="Rejected, since" value={rejected} />}
          {reason !== null && <Passage label="The proposer's reason" value={reason} />}
          <Changes changes={page.changes[id]} />
          {rows > 0 && (
            <a href={linkAfresh({ a: parent, b: id, scorer: page.report.scorer, disagree: 1 })}>
              See where it differs from {parent}.
            </a>
          )}
        </>
      )}
    </Fold>
  );
}
