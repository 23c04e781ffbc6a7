export const PROBLEM_NAMES = [
  'notJson',
  'missing',
  'wrongType',
  'notAChoice',
  'tooSmall',
  'tooLarge',
  'tooLong',
  'tooShort',
  'breaksRule',
  'copied',
] as const;

/** The words for what is wrong with a value. They go into prompts, so they are ours and not some library's. */
export type Problems = Record<(typeof PROBLEM_NAMES)[number], (values?: Record<string, unknown>) => string>;
