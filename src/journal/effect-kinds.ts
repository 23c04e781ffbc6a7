/** A call counts against the limits on calls, tokens and money. Another run's outcome may serve for a reusable effect. */
type Traits = { isCall?: true; isReusable?: true };

/** Every kind of effect that a journal may hold. */
const EFFECT_KINDS = {
  model: { isCall: true, isReusable: true },
  embedding: { isCall: true, isReusable: true },
  command: { isReusable: true },
  hook: {},
  budget: {},
  math: {},
  person: {},
  program: {},
  mcp: {},
  environment: {},

  // Of a search.
  workspace: {},
  patch: {},
  check: {},
  merge: {},
  precedents: {},
  archive: {},

  // Of a scenario.
  concept: {},
  recall: {},
  typed: {},
  persona: {},
  save: {},
} satisfies Record<string, Traits>;

export type EffectKind = keyof typeof EFFECT_KINDS;

/** A later release may have written kinds that this one does not know. */
const TRAITS: Partial<Record<string, Traits>> = EFFECT_KINDS;

export function isCall(kind: string): boolean {
  return TRAITS[kind]?.isCall === true;
}

export function isReusable(kind: string): boolean {
  return TRAITS[kind]?.isReusable === true;
}
