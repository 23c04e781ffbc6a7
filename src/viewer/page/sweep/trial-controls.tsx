import type { JSX } from 'preact';
import { groupKey } from '../../../report/sections/section.js';
import type { Choices, TrialsSummary } from '../../page-data.js';
import type { TrialFilter } from '../../table/filter.js';
import { adjustAddress, type Changes } from '../shared/address.js';
import { SearchBox } from '../shared/search-box.js';

/** Null stands for no choice. */
type Option = [value: string | null, text: string];

type Props = { summary: TrialsSummary; filter: TrialFilter; choices: Choices | undefined };

export function TrialControls({ summary: { variants, scorers, columns }, filter, choices }: Props): JSX.Element {
  const { sides, scorer, outcome, wrong, only, of, groups, sought } = filter;
  const [first = '', second = first] = sides.map((side) => variants[side]);
  const offer = (names: string[]): Option[] => names.map((name) => [name, name]);
  const count = (counts: [string, number][] = [], show: (name: string) => string): Option[] =>
    counts.map(([name, total]) => [name, `${show(name)} (${total})`]);
  const outcomes: Option[] = [
    ['all', 'all rows'],
    ['disagree', 'where they disagree'],
    ['a', `where ${first} wins`],
    ['b', `where ${second} wins`],
  ];
  // Without both in the address, a filter by variant would choose the second.
  const pair = { a: first, b: second };
  return (
    <div class="controls">
      {variants.length > 1 && (
        <>
          <Select label="Compare" value={first} options={offer(variants)} change={(a) => ({ ...pair, a })} />
          <Select label="with" value={second} options={offer(variants)} change={(b) => ({ ...pair, b })} />
        </>
      )}
      {scorers.length > 1 && (
        <Select label="by" value={scorers[scorer]} options={offer(scorers)} change={(name) => ({ scorer: name })} />
      )}
      {variants.length > 1 && (
        <Select
          label="Show"
          value={outcome}
          options={outcomes.slice(0, scorers.length > 0 ? undefined : 2)}
          change={(value) => ({
            disagree: value === 'disagree' ? 1 : null,
            wins: value === 'a' || value === 'b' ? value : null,
          })}
        />
      )}
      {scorers.length > 0 && (
        <Select
          label="Got wrong by"
          value={variants[wrong ?? -1]}
          options={[[null, 'any or none'], ...offer(variants)]}
          change={(name) => ({ ...pair, wrong: name })}
        />
      )}
      {columns.map((column, at) => (
        <Select
          key={column}
          label={column}
          value={groups.find(([place]) => place === at)?.[1]}
          options={[[null, 'any'], ...count(choices?.groups[at], (value) => value || '(blank)')]}
          change={(value) => ({ [groupKey(column)]: value })}
        />
      ))}
      {((choices?.marks.length ?? 0) > 0 || only !== '') && (
        <Select
          label="Only"
          value={only || undefined}
          options={[[null, 'any trial'], ...count(choices?.marks, (mark) => mark.replace(':', ': '))]}
          change={(mark) => ({ only: mark })}
        />
      )}
      <SearchBox label="Search prompts, replies and reasons" resets="page" />
      {variants.length > 1 && (only !== '' || sought !== '' || of !== undefined) && (
        <Select
          label="Look in"
          value={variants[of ?? -1]}
          options={[[null, 'every variant'], ...offer(variants)]}
          change={(name) => ({ ...pair, of: name })}
        />
      )}
    </div>
  );
}

type SelectProps = {
  label: string;
  value: string | undefined;
  options: Option[];
  change(value: string | null): Changes;
};

function Select({ label, value, options, change }: SelectProps): JSX.Element {
  // A link may ask for what no trial has.
  const all: Option[] =
    value === undefined || options.some(([own]) => own === value) ? options : [...options, [value, value]];
  return (
    <label>
      <span>{label}</span>
      <select
        aria-label={label}
        value={JSON.stringify(value ?? null)}
        onChange={({ currentTarget }) => adjustAddress({ ...change(JSON.parse(currentTarget.value)), page: null })}
      >
        {all.map(([own, text]) => (
          <option key={own} value={JSON.stringify(own)}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );
}
