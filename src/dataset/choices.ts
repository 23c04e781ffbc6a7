import { SimAgentError } from '../base/errors.js';
import type { Json } from '../base/json.js';
import { asText, isObject } from '../base/json.js';
import type { Random } from '../base/random.js';
import { shuffled } from '../base/random.js';
import { oneLine, plural } from '../base/text.js';
import { findColumn, isSameName } from '../records/rows/columns.js';
import { type Field, Fields } from '../syntax/fields.js';
import type { Form } from '../syntax/form.js';
import { parseListCell } from './formats/python-values.js';

const READINGS = ['label', 'place', 'text', 'place-from-1'] as const;
type GoldReading = (typeof READINGS)[number];

export interface ChoiceColumns {
  columns: string[];
  shuffles: boolean;
  /** How the gold names a choice. Without it, the rows have to show that. */
  goldIs: GoldReading | undefined;
  place: Form;
}

/** A choice with the label that its file gives it. */
export type Offered = { labels: string[]; text: string };

/** A row's gold as its file has it, with its name if it is a class label. */
export type GoldCell = { value: Json; className?: string };

const LABELS = [...'ABCDEFGHIJKLMNOPQRSTUVWXYZ'];
const GOLD_IS_CURE = `Add (gold-is …) to (choices …), with one of ${READINGS.join(', ')}.`;

export function readChoicesField(field: Field | undefined, gold: string[]): ChoiceColumns | undefined {
  if (!field) return undefined;
  const columns = field.values.filter(({ kind }) => kind !== 'list').map(({ text }) => text);
  const options = new Fields(
    '(choices …)',
    field.form,
    field.values.filter(({ kind }) => kind === 'list'),
    field.diagnostics,
  );
  if (columns.length === 0) field.error('Name the columns that hold the choices: (choices A B C D).');
  if (gold.length > 1) field.error('With choices, the gold is one column, which names the right one. Hide the others.');
  const read = {
    columns,
    shuffles: options.get('shuffle')?.boolean() ?? false,
    goldIs: options.get('gold-is')?.choice(READINGS),
    place: field.form,
  };
  options.finish();
  return read;
}

/** The choices of a row in its file's order, blank ones too. */
export function offeredIn(cell: (column: string) => Json, { columns }: ChoiceColumns, place: string): Offered[] {
  const [first = ''] = columns;
  const offered =
    columns.length > 1
      ? columns.map((column, at) => ({ labels: ownLabels(column, columns, at), text: asText(cell(column)) }))
      : offeredInList(cell(first), /\.text$/i.test(first) ? cell(first.replace(/\.text$/i, '')) : null);
  const count = offered.filter(({ text }) => text.trim() !== '').length;
  if (count >= 2 && count <= LABELS.length) return offered;
  throw new SimAgentError(
    `${place}: this row has ${plural(count, 'choice')} in ${columns.join(', ')}, and needs from 2 to ${LABELS.length}. Name several columns, or one that is a JSON list.`,
  );
}

/** Columns that are named by letters are their own labels, in whatever order they are given. */
function ownLabels(column: string, columns: string[], at: number): string[] {
  return columns.every((name) => /^[a-z]$/i.test(name)) ? [column] : [column, LABELS[at] ?? ''];
}

/** A list of texts, a list of `{label, text}`, two lists named so, or an object of texts by label. */
function offeredInList(cell: Json, parent: Json): Offered[] {
  const value = typeof cell === 'string' ? parseListCell(cell) : cell;
  const texts = Array.isArray(value)
    ? value.every(isObject)
      ? findColumn(value, 'text')
      : value
    : findColumn(value, 'text');
  if (!Array.isArray(texts))
    return isObject(value)
      ? Object.entries(value).map(([label, text]) => ({ labels: [label], text: asText(text) }))
      : [];
  const labels = findColumn(parent ?? value, 'label');
  return texts.map((text, at) => ({
    labels: [asText(Array.isArray(labels) ? labels[at] : LABELS[at])],
    text: asText(text),
  }));
}

/** A gold that names none of its row's choices. */
export class GoldMisfit extends SimAgentError {
  constructor(
    readonly place: string,
    readonly gold: string,
    readonly problem: string,
    readonly cure: string,
  ) {
    super(`${place}: ${problem}`);
  }
}

/** Learns from all the rows how the gold names a choice, since in one row "2" may be a place or a text. */
export class GoldReader {
  private fitting: GoldReading[];
  private fitsFromOne = true;

  constructor(private readonly declared: GoldReading | undefined) {
    this.fitting = declared ? [declared] : ['label', 'place', 'text'];
  }

  /** A gold like "AC", "A, C" or [0, 2] names several choices. Any other stays whole. */
  split(offered: Offered[], gold: GoldCell): GoldCell[] {
    const names = (cell: GoldCell): boolean =>
      this.possible.some((reading) => named(offered, cell, reading) !== undefined);
    if (names(gold)) return [gold];
    const value = typeof gold.value === 'string' ? parseListCell(gold.value) : gold.value;
    const text = asText(gold.value).trim();
    const members = Array.isArray(value) ? value : text.split(/^[A-Z]+$/.test(text) ? '' : /\s*[,;、，]\s*|\s+/);
    const cells = members.map((member) => ({ value: member }));
    return cells.length > 0 && cells.every(names) ? cells : [gold];
  }

  /** A gold that names no choice teaches nothing, and `read` objects to it. */
  learn(offered: Offered[], gold: GoldCell): void {
    const fits = (reading: GoldReading): boolean => named(offered, gold, reading) !== undefined;
    if (!this.possible.some(fits)) return;
    this.fitting = this.fitting.filter(fits);
    this.fitsFromOne &&= gold.className === undefined && fits('place-from-1');
  }

  /** For when every gold may be off by one. */
  get doubt(): string | undefined {
    return !this.declared && this.fitsFromOne && this.fitting.join() === 'place'
      ? 'The golds are places, and none is 0, so they may count from 0 or from 1. Say which, with (gold-is place) or (gold-is place-from-1).'
      : undefined;
  }

  /** The place of the right choice. If no reading fits every row, each row has to be clear by itself. */
  read(offered: Offered[], gold: GoldCell, place: string): number {
    const readings = this.fitting.length > 0 ? this.fitting : this.possible;
    const fitting = readings.filter((reading) => named(offered, gold, reading) !== undefined);
    const [right, other] = new Set(fitting.map((reading) => named(offered, gold, reading)));
    if (right === undefined) throw this.misfit(offered, gold, place);
    // A class's name that fits every row goes before its number.
    const byName = gold.className !== undefined && this.fitting.find((reading) => reading !== 'place');
    if (other === undefined) return right;
    if (byName) return named(offered, gold, byName) ?? right;
    throw new SimAgentError(
      `${place}: the gold "${oneLine(gold.className ?? asText(gold.value), 60)}" is ambiguous: it names one choice as a ${fitting.join(' and another as a ')}. ${GOLD_IS_CURE}`,
    );
  }

  private get possible(): GoldReading[] {
    return this.declared ? [this.declared] : ['label', 'place', 'text'];
  }

  private misfit(offered: Offered[], gold: GoldCell, place: string): GoldMisfit {
    const cure =
      !this.declared && named(offered, gold, 'place-from-1') !== undefined
        ? 'If places count from 1, add (gold-is place-from-1) to (choices …).'
        : 'Mend the row.';
    const what = this.declared ?? 'label, place from 0 or text';
    const text = gold.className ?? asText(gold.value);
    return new GoldMisfit(place, text, `the gold "${oneLine(text, 60)}" is not the ${what} of a choice. ${cure}`, cure);
  }
}

function named(offered: Offered[], gold: GoldCell, reading: GoldReading): number | undefined {
  const given = ((reading.startsWith('place') ? undefined : gold.className) ?? asText(gold.value)).trim();
  const exact = offered.findIndex(({ text }) => text.trim() === given);
  const number = /^\d+(\.0)?$/.test(given) ? Number(given) : Number.NaN;
  const at = {
    label: offered.findIndex(({ labels }) =>
      labels.some((label) => isSameName(label, given.replace(/^\(|[).]$/g, ''))),
    ),
    place: number,
    'place-from-1': number - 1,
    text: exact >= 0 ? exact : offered.findIndex(({ text }) => isSameName(text, given)),
  }[reading];
  return offered[at]?.text.trim() ? at : undefined;
}

/** Labels the choices that are not blank. The gold is the label of the right one, or a list if its text stands twice. Several right ones are joined, like "AC". */
export function labelled(offered: Offered[], right: number[], random?: Random): { choices: Json; gold: Json } {
  const filled = offered.map(({ text }) => text.trim()).filter((text) => text !== '');
  const choices = (random ? shuffled(filled, random) : filled).map((text, at) => ({
    label: LABELS[at] as string,
    text,
  }));
  const texts = right.map((place) => offered[place]?.text.trim());
  const golds = choices.filter(({ text }) => texts.includes(text)).map(({ label }) => label);
  if (right.length > 1) return { choices, gold: golds.join('') };
  return { choices, gold: golds.length > 1 ? golds : (golds[0] ?? null) };
}
