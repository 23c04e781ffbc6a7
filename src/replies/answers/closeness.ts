/** How far a number may be from its gold. */
export type Tolerance = {
  /** In the gold's own units. */
  absolute?: number;
  /** As a share of the gold. */
  relative?: number;
  /** Whether it is enough that it rounds to the gold. */
  rounded?: boolean;
};

/** A value, with the size of its last written digit. A fraction or a root has none. */
export type Written = { value: number; step: number | undefined };

/** Beyond this share of the gold, a number that rounds to it is another answer. */
const MOST_ROUNDING = 0.05;
/** For the noise of binary floating point. */
const SLACK = 1 + 1e-9;

const DECIMAL =
  /^[^\d.\\]*(?=\.?\d)[\d,]*(?:\.(\d*))?(?:(?:e|\s*(?:\\times|\\cdot|×)\s*10\^\{?)\+?(-?\d+)\}?)?[^\d\\]*$/i;

/** The size of the last digit of `2.50`, `4.5e33` or `4.5 \times 10^{33}`. */
export function measureStep(spelling: string): number | undefined {
  const found = DECIMAL.exec(spelling);
  return found ? 10 ** (Number(found[2] ?? 0) - (found[1]?.length ?? 0)) : undefined;
}

export function isTolerated(answer: Written, gold: Written, { absolute, relative, rounded }: Tolerance): boolean {
  const gap = Math.abs(answer.value - gold.value);
  const allowed = absolute ?? (relative === undefined ? undefined : relative * Math.abs(gold.value));
  return (allowed !== undefined && gap <= allowed * SLACK) || (rounded === true && roundsTo(answer.value, gold));
}

/** Whether one of the two is the other with fewer digits. */
export function missesByRounding(answer: Written, gold: Written): boolean {
  const isNear = Math.abs(answer.value - gold.value) <= MOST_ROUNDING * Math.abs(gold.value);
  const hasTwoDigits = Math.abs(answer.value) >= 10 * (answer.step ?? 0);
  const isSameDouble = answer.value === gold.value;
  return isNear && !isSameDouble && (roundsTo(answer.value, gold) || (hasTwoDigits && roundsTo(gold.value, answer)));
}

/** A half is rounded away from 0. */
function roundsTo(exact: number, { value, step }: Written): boolean {
  if (step === undefined) return false;
  const countSteps = (number: number): number =>
    Math.sign(number) * Math.round(Number((Math.abs(number) / step).toPrecision(15)));
  return Math.abs(exact) / step < 1e15 && countSteps(exact) === countSteps(value);
}
