import { SimAgentError } from '../base/errors.js';
import { clip, printable } from '../base/text.js';
import type { Place } from './form.js';

export interface Diagnostic {
  severity: 'error' | 'warning';
  message: string;
  file: string;
  line: number;
  column: number;
}

/** A plan, or another file in the plan language, has errors. */
export class PlanError extends SimAgentError {
  override name = 'PlanError';

  readonly diagnostics: Diagnostic[];

  /** @internal */
  constructor(
    /** @internal */
    readonly source: Diagnostics,
    ending = '',
  ) {
    super(source.format() + ending);
    this.diagnostics = source.list();
    Object.defineProperty(this, 'source', { enumerable: false });
  }
}

const MAX_DIAGNOSTICS = 100;
const EXCERPT_WIDTH = 120;

export function locate({ document, offset }: Place): { file: string; line: number; column: number } {
  let line = 1;
  let start = 0;
  for (let end = document.text.indexOf('\n'); end >= 0 && end < offset; end = document.text.indexOf('\n', start)) {
    [line, start] = [line + 1, end + 1];
  }
  return { file: document.file, line, column: offset - start + 1 };
}

/** Collects problems, so that one pass reports them all. */
export class Diagnostics {
  private readonly found: { diagnostic: Diagnostic; place: Place }[] = [];
  errorCount = 0;

  /** Returns nothing, so that a reader can `return diagnostics.error(…)` in place of a value. */
  error(place: Place, message: string): undefined {
    this.errorCount += 1;
    this.add('error', place, message);
    if (this.errorCount < MAX_DIAGNOSTICS) return undefined;
    throw new PlanError(this, `\n\nStopped after ${MAX_DIAGNOSTICS} errors.`);
  }

  warn(place: Place, message: string): void {
    if (this.found.length < MAX_DIAGNOSTICS) this.add('warning', place, message);
  }

  /** Takes in the problems of a file that this one uses. */
  adopt({ found }: Diagnostics): void {
    for (const { diagnostic, place } of found)
      this[diagnostic.severity === 'error' ? 'error' : 'warn'](place, diagnostic.message);
  }

  list(): Diagnostic[] {
    return this.found.map(({ diagnostic }) => diagnostic);
  }

  format(): string {
    return this.found.map(({ diagnostic, place }) => formatDiagnostic(diagnostic, place)).join('\n\n');
  }

  toError(): PlanError {
    return new PlanError(this);
  }

  throwIfErrors(): void {
    if (this.errorCount > 0) throw this.toError();
  }

  private add(severity: Diagnostic['severity'], place: Place, fullMessage: string): void {
    const message = clip(fullMessage, 1000);
    if (
      this.found.some(
        (old) =>
          old.place.offset === place.offset &&
          old.diagnostic.file === place.document.file &&
          old.diagnostic.message === message,
      )
    )
      return;
    this.found.push({ diagnostic: { severity, message, ...locate(place) }, place });
    this.found.sort(({ diagnostic: a }, { diagnostic: b }) =>
      a.file === b.file ? a.line - b.line || a.column - b.column : a.file < b.file ? -1 : 1,
    );
  }
}

function formatDiagnostic(
  { file, line, column, severity, message }: Diagnostic,
  { document, offset, secret }: Place,
): string {
  if (secret) return printable(`${file}:${line}:${column}: ${severity}: ${message}`);
  const before = document.text.slice(offset - Math.min(column - 1, EXCERPT_WIDTH / 2), offset);
  const after = document.text.slice(offset, offset + EXCERPT_WIDTH - before.length).split('\n')[0] ?? '';
  const indent = printable(before).replace(/[^\t]/g, ' ');
  return printable(`${file}:${line}:${column}: ${severity}: ${message}\n  ${before}${after}\n  ${indent}^`);
}
