import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { makeSearchPattern } from '../../../base/search-pattern.js';
import { plural } from '../../../base/text.js';
import { dollars } from '../../../report/figures.js';
import {
  describeModels,
  describePlan,
  describeScores,
  describeState,
  type ListedRun,
} from '../../../report/listing-text.js';
import { linkToPage, readAddress } from '../shared/address.js';
import { Tags } from '../shared/provenance.js';
import { SearchBox } from '../shared/search-box.js';
import { Alert, Badge, Command, StatusBadge, Table, useFirst, useTitle } from '../shared/widgets.js';
import { useFollowed } from './server-source.js';

const MOST_VARIANTS = 4;
const BATCH = 100;
const HEAD = ['compare', 'study', 'state', 'scores', 'models', 'cost', 'parent'];

export function Studies(): JSX.Element {
  useTitle('All studies');
  const { value: all, error } = useFollowed('studies', []);
  const [chosen, choose] = useState<string[]>([]);
  const words = (readAddress().get('q') ?? '').split(/\s+/).filter(Boolean).map(makeSearchPattern);
  const found = (all ?? []).filter((study) => words.every((word) => word.test(listTexts(study).join('\n'))));
  const [shown, more] = useFirst(found, BATCH, 'studies');
  // The list has the newest first, and the older one is what the other is compared with.
  const [second, first] = (all ?? []).filter(({ journal }) => chosen.includes(journal));
  const toggle = (journal: string): void =>
    choose(chosen.includes(journal) ? chosen.filter((each) => each !== journal) : [...chosen.slice(-1), journal]);
  const showRow = (study: ListedRun): JSX.Element[] => [
    <input
      key={study.journal}
      type="checkbox"
      aria-label={`Compare ${study.journal}`}
      checked={chosen.includes(study.journal)}
      onChange={() => toggle(study.journal)}
    />,
    ...showCells(study),
  ];
  return (
    <>
      <h1>All studies</h1>
      {error && <Alert>{error}</Alert>}
      <div class="controls sticks">
        <SearchBox label="Search names, tags, notes, models and variants" />
        {first && second && (first.kind === 'run') === (second.kind === 'run') ? (
          <a class="action-link" href={linkToPage({ record: first.journal, other: second.journal })}>
            Compare these two
          </a>
        ) : (
          <span class="muted">Choose two runs or two sweeps to compare.</span>
        )}
      </div>
      <p class="muted" id="count" aria-live="polite">
        {all ? `${found.length} of ${plural(all.length, 'record')}` : !error && 'Looking for records…'}
      </p>
      {all?.length === 0 && (
        <p>
          There is no record below this folder yet. Each one shows here as soon as it begins:{' '}
          <Command text="sweep study.sexpr" />
        </p>
      )}
      <div id="studies" class="cards">
        {found.length > 0 && <Table head={HEAD} batch={shown.length} rows={shown.map(showRow)} />}
        {more}
      </div>
    </>
  );
}

function listTexts(study: ListedRun): string[] {
  const { journal, kind, tags, note, models, scores, digest } = study;
  const names = scores.flatMap(({ variant, scorer }) => [variant, scorer]);
  return [
    journal,
    kind,
    describePlan(study),
    describeState(study),
    ...tags,
    note,
    ...models,
    ...names,
    digest?.slice(0, 12),
  ].flatMap((text) => text ?? []);
}

function showCells(study: ListedRun): JSX.Element[] {
  const { journal, name, kind, passed, time, tags, note, state, reason, calls, costUsd, paidUsd, parent } = study;
  const began =
    time === null ? '' : new Date(time).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' });
  return [
    <div key="study">
      <a class="study" href={linkToPage({ record: journal })}>
        {describePlan(study) || name}
      </a>{' '}
      <Tags tags={tags} />
      {note && <div class="lines">{note}</div>}
      <div class="muted">{[kind, began].filter(Boolean).join(', ')}</div>
      <div class="muted path">{journal}</div>
    </div>,
    passed === null ? (
      <StatusBadge key="state" status={state} reason={state === 'limit' || state === 'failed' ? reason : null} />
    ) : (
      <Badge key="state" tone={passed ? 'good' : 'bad'}>
        {describeState(study)}
      </Badge>
    ),
    <div key="scores" class="lines">
      {state === 'damaged' ? reason : describeScores(study, MOST_VARIANTS).join('\n')}
    </div>,
    <span key="models">{describeModels(study)}</span>,
    // Of a damaged record, only a part could be added up.
    <div key="cost">
      {state !== 'damaged' && (
        <>
          {dollars(costUsd)}
          {paidUsd !== null && paidUsd !== costUsd && ` (${dollars(paidUsd)} paid)`}
          <div class="muted">{plural(calls, 'call')}</div>
        </>
      )}
    </div>,
    <span key="parent" class="path">
      {parent !== null && <a href={linkToPage({ record: parent })}>{parent}</a>}
    </span>,
  ];
}
