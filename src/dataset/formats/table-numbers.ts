// Half the world writes 1250.5 as 1.250,5. Such numbers are spelt again with a decimal point, and others stay as they are.

import { oneLine } from '../../base/text.js';
import { isSameName } from '../../records/rows/columns.js';
import type { DecimalMark, Layout, Table, TableRecord } from './table.js';
import { rowError } from './text-stream.js';

const DIGITS = String.raw`\d(?:[\d.,'’ \u00a0\u202f]{0,60}\d)?`;
const SIGNS = String.raw`[-+−(\s\p{Sc}]{0,6}`;
/** A number with its sign, currency or percent sign. */
const BARE_NUMBER = new RegExp(String.raw`^(${SIGNS})(${DIGITS})((?:e[-+]?\d+)?[)%\s\p{Sc}]{0,6})$`, 'iu');
/** A number with any words around it, like a unit. */
const NUMBER_IN_WORDS = new RegExp(String.raw`^(\D{0,40})(${DIGITS})((?:e[-+]?\d+)?\D{0,40})$`, 'iu');

/** An accountant's negative number, like (7) or ($7.50). */
const BRACKETED = /^\s*(\p{Sc}?) ?\((\p{Sc}? ?\d[\d.,]* ?[%\p{Sc}]?)\)\s*$/u;

const WELL_FORMED: Record<DecimalMark, RegExp> = {
  '.': /^(?:\d+|[1-9]\d{0,2}(?:[,'’ \u00a0\u202f]\d{3})+)(?:\.\d+)?$/,
  ',': /^(?:\d+|[1-9]\d{0,2}(?:[.'’ \u00a0\u202f]\d{3})+)(?:,\d+)?$/,
};

/** What the cells of one column show. */
class ColumnSurvey {
  hasText = false;
  hasUnbracketed = false;
  private readonly proven = new Set<DecimalMark>();
  private hasWhole = false;
  private hasRoundThousands = false;

  add(cell: string, digits: string | undefined): void {
    this.hasUnbracketed ||= digits !== undefined && !cell.includes('(');
    const [mark, other] = digits === undefined ? [] : listMarks(digits);
    if (digits === undefined || mark === undefined) this.hasText = true;
    else if (other === undefined) this.proven.add(mark);
    this.hasWhole ||= /^\d+$/.test(digits ?? '');
    this.hasRoundThousands ||= other !== undefined && digits?.endsWith(',000') === true;
  }

  /** Beside a plain 18, the number 276,000 is not 276 with three decimals. */
  get marks(): DecimalMark[] {
    return this.proven.size === 0 && this.hasWhole && this.hasRoundThousands ? ['.'] : [...this.proven];
  }
}

/** Reads the decimal commas of a table. It goes through the whole file once more, if a cell needs that. */
export class NumberReader {
  private readonly numeric: boolean[];
  /** The places of the columns that may be spelt again. */
  private readonly places: number[];
  private surveys: ColumnSurvey[] | undefined;

  constructor(
    private readonly table: Table,
    private readonly layout: Layout,
    private readonly streamRows: () => AsyncIterable<TableRecord>,
  ) {
    const { decimal, uses } = table;
    this.numeric = layout.columns.map((column) => isAmong(column, uses.numeric));
    // Between commas or tabs, "1,3" is as likely a list, so there only a column that must be numbers is read as such.
    const readsAll = decimal === ',' || layout.delimiter === ';';
    this.places = layout.columns.flatMap((column, at) =>
      decimal !== '.' && column !== '' && !isAmong(column, uses.verbatim) && (readsAll || this.numeric[at]) ? [at] : [],
    );
  }

  async respell({ line, cells }: TableRecord): Promise<string[]> {
    const spelt = [...cells];
    for (const at of this.places) {
      const [, before, digits = '', after] = this.matchNumber(cells[at] ?? '', at) ?? [];
      if (!/[.,]/.test(digits) || (await this.findMark(digits, at, line)) !== ',') continue;
      spelt[at] = `${before}${digits.replace(/[^\d,]/g, '').replace(',', '.')}${after}`;
    }
    for (const [at, cell] of spelt.entries())
      if (this.numeric[at] && BRACKETED.test(cell) && (await this.hasNegativeBrackets(at)))
        spelt[at] = cell.replace(BRACKETED, '-$1$2');
    return spelt;
  }

  /** If every number of a column is in brackets, they are labels, like the (2) of a choice. */
  private async hasNegativeBrackets(at: number): Promise<boolean> {
    this.surveys ??= await this.survey();
    return this.surveys[at]?.hasUnbracketed === true;
  }

  private matchNumber(cell: string, at: number): RegExpExecArray | null {
    return (this.numeric[at] ? NUMBER_IN_WORDS : BARE_NUMBER).exec(cell);
  }

  /** Gives nothing for digits that are to stay as they are. */
  private async findMark(digits: string, at: number, line: number): Promise<DecimalMark | undefined> {
    const marks = listMarks(digits);
    if (!marks.includes(',')) return undefined;
    const column = this.layout.columns[at] as string;
    const mustBeClear = this.numeric[at] || isAmong(column, this.table.uses.gold);
    const known = this.table.decimal ?? (marks.length === 1 ? ',' : undefined);
    if (known && mustBeClear) return known;
    this.surveys ??= await this.survey();
    if (!mustBeClear && this.surveys[at]?.hasText) return undefined;
    const mark = known ?? this.inferMark(digits, at, this.surveys);
    if (mark || !mustBeClear) return mark;
    const [whole, decimal] = [digits.replace(/\D/, ''), digits.replace(',', '.')];
    throw rowError(
      this.table.name,
      line,
      `"${digits}" in ${oneLine(column, 40)} may be ${decimal} or ${whole}, and the other numbers do not show which. Name the table's decimal mark, with (decimal ",") or (decimal ".").`,
    );
  }

  /** A column's own numbers decide. Other columns may hold lists or section numbers, so the delimiter must agree. */
  private inferMark(digits: string, at: number, surveys: ColumnSurvey[]): DecimalMark | undefined {
    const own = surveys[at]?.marks ?? [];
    if (own.length > 0) return own.length === 1 ? own[0] : undefined;
    const others = new Set(surveys.flatMap(({ hasText, marks }) => (hasText ? [] : marks)));
    const { delimiter } = this.layout;
    const hasComma = digits.includes(',');
    if (others.has(',')) return delimiter === ';' && !others.has('.') ? ',' : undefined;
    if (delimiter === ';') return others.has('.') && !hasComma ? '.' : undefined;
    return delimiter === ',' || others.has('.') || !hasComma ? '.' : undefined;
  }

  private async survey(): Promise<ColumnSurvey[]> {
    const surveys = this.layout.columns.map(() => new ColumnSurvey());
    for await (const { cells } of this.streamRows())
      for (const [at, survey] of surveys.entries()) {
        const cell = cells[at]?.trim() ?? '';
        if (!/^(|-|n\/?a|#n\/a|#nv|nan|null)$/i.test(cell)) survey.add(cell, this.matchNumber(cell, at)?.[2]);
      }
    return surveys;
  }
}

/** The decimal marks under which these digits are a number. */
function listMarks(digits: string): DecimalMark[] {
  return (['.', ','] as const).filter((mark) => WELL_FORMED[mark].test(digits));
}

function isAmong(column: string, names: string[]): boolean {
  return names.some((name) => isSameName(name, column));
}
