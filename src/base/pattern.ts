import { messageOf } from './errors.js';
import { Stop } from './stop.js';
import { clip } from './text.js';
import { isOutOfTime, withinTime } from './time-limit.js';

const MAX_PATTERN_LENGTH = 10_000;
const MAX_MATCH_SECONDS = 2;

/** A user's regular expression, which runs under a limit of time. It may start with flags, like `(?i)`. */
export class Pattern {
  private readonly expression: RegExp;

  /** Throws an error that says what is wrong with it. */
  constructor(
    readonly source: string,
    flags = '',
  ) {
    if (source.length > MAX_PATTERN_LENGTH)
      throw new Error(
        `This regular expression is longer than the limit of ${MAX_PATTERN_LENGTH} characters. Shorten it.`,
      );
    const [inline = '', own = ''] = /^\(\?([ims]+)\)/.exec(source) ?? [];
    try {
      this.expression = new RegExp(source.slice(inline.length), [...new Set(`g${flags}${own}`)].join(''));
    } catch (error) {
      throw new Error(
        `This is not a JavaScript regular expression: ${messageOf(error).split(': ').at(-1)}. Put \\ before a character that stands for itself.`,
      );
    }
  }

  /** The first group of the last match, trimmed; or all of that match, if there is no group. */
  extract(text: string): string | undefined {
    return this.inTime(() => {
      let last: RegExpMatchArray | undefined;
      for (const match of text.matchAll(this.expression)) last = match;
      return last?.[last.length > 1 ? 1 : 0]?.trim() || undefined;
    });
  }

  test(text: string): boolean {
    return this.inTime(() => text.search(this.expression) >= 0);
  }

  private inTime<Value>(work: () => Value): Value {
    try {
      return withinTime(MAX_MATCH_SECONDS, work);
    } catch (error) {
      const why = isOutOfTime(error)
        ? `took longer than the limit of ${MAX_MATCH_SECONDS} s`
        : `failed: ${messageOf(error)}`;
      throw new Stop('pattern_error', `The regular expression "${clip(this.source, 80)}" ${why}. Simplify it.`);
    }
  }
}
