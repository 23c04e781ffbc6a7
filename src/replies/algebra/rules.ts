import type { Tolerance } from '../answers/closeness.js';

/** What a scorer asks of a formula, beside or in place of its value. */
export type MathRules = { tolerance?: Tolerance; isSimplest?: boolean; isUpToConstant?: boolean };

/** A cause of doubt says that the two differ, but only in that. Null says that they could not be compared. */
export type Likeness = boolean | 'rounding' | 'spelling' | null;
