import type { Json } from '../base/json.js';
import { Stop } from '../base/stop.js';
import type { RecordedEffects } from '../effects/effect.js';
import { Effects } from '../effects/effects.js';
import { Gateway } from '../effects/gateway.js';
import { refusalBy } from '../effects/kinds/model.js';
import type { Observers, RunServices } from '../effects/services.js';
import type { RunSettings } from '../effects/settings.js';
import { Key } from '../journal/key.js';
import type { Gap, Score } from '../journal/schemas/score-shapes.js';
import type { SweepUsage } from '../journal/spending.js';
import { Spending } from '../journal/spending.js';
import { IDLE, isGap, scoresAlone } from '../journal/trial-scores.js';
import type { Model } from '../models/model.js';
import { DEFAULT_LIMITS } from '../plan/limits.js';
import type { Needs } from '../plan/plan.js';
import { explainCut, type Reply } from '../replies/reply.js';
import { skipUnlessFailed } from './classify.js';
import { toGap } from './games.js';
import { hashLabelled, type LabelSource } from './label-source.js';
import type { Scored } from './method.js';
import type { DeclaredMetric } from './metrics.js';
import { addOwnBallot } from './score-ballots.js';
import type { Scorer, Seen } from './scorer.js';

/** An experiment's scorers, and what they need. */
export interface Scorers {
  list: Scorer[];
  metrics: DeclaredMetric[];
  /** Those that the scorers call. */
  models: Model[];
  needs: Needs;
  /** Where their paths start. */
  folder: string;
  /** Only if some scorers were left out: the labels of them all, which stay hidden from plans and judges. */
  labelSources?: LabelSource[];
}

type Scoring = { entries: (Score | Gap)[]; scoring: SweepUsage };

export interface ScoringSetup extends Pick<RunSettings, 'seed' | 'journal' | 'trial'> {
  services: RunServices;
  recorded?: RecordedEffects;
  /** What stands without asking the scorer, such as the scores that a person gave. It goes by the scorer's name. */
  overrides?: Map<string, Score | Gap>;
}

const NO_LIMITS = { ...DEFAULT_LIMITS, max_cost_usd: Number.POSITIVE_INFINITY };

/** Only these of a study's scorers, for trials that nobody has labelled. They score as they do among the others. */
export function pickScorers(scorers: Scorers, names: string[]): Scorers {
  const list = scorers.list
    .filter(({ name }) => names.includes(name))
    .map((scorer) => ({
      ...scorer,
      labels: undefined,
      score: scorer.score.bind(scorer),
      scoreDraft: scorer.scoreDraft?.bind(scorer),
      describeCommand: scorer.describeCommand?.bind(scorer),
    }));
  return { ...scorers, list, metrics: [], labelSources: listLabelSources(scorers) };
}

export function listLabelSources({ list, labelSources }: Scorers): LabelSource[] {
  return labelSources ?? list.flatMap(({ labels }) => labels ?? []);
}

export function listLabelColumns(scorers: Scorers): string[] {
  return [...new Set(listLabelSources(scorers).flatMap(({ column }) => column ?? []))];
}

/** Those that are kept from the plans for the scorers' sake. */
export function listHiddenColumns(scorers: Scorers): string[] {
  return [...listLabelColumns(scorers), ...scorers.list.flatMap(({ method }) => method.rowNeeds?.column ?? [])];
}

/** Why a scorer could not use this gold. */
export function goldProblem({ list }: Scorers, gold: Json): string | undefined {
  return list.map(({ method }) => method.problemWith?.(gold)).find(Boolean);
}

/**
 * Scores a trial. A scorer that fails leaves a gap, and the others go on.
 * Hooks and judges go through a gateway as in a run, with the sweep's journal for their own.
 */
export async function scoreTrial(
  { list, models }: Scorers,
  scored: Scored,
  seen: Seen,
  { services, recorded, overrides, ...settings }: ScoringSetup,
): Promise<Scoring> {
  let gateway: Gateway | undefined;
  // A hook that asks a model gets only its text, and would take no answer for a no.
  let unanswered: Stop | undefined;
  const onOutcome: Observers['onOutcome'] = (outcome) => {
    services.observers?.onOutcome?.(outcome);
    const key = Key.parse(outcome.key);
    if (outcome.kind === 'model' && key.isAsked) unanswered ??= findNoAnswer(key.agent, outcome.value as Reply);
  };
  const effectsFor = ({ name }: Scorer): Effects => {
    gateway ??= outsideGateway(
      { ...settings, models },
      { ...services, observers: { ...services.observers, onOutcome } },
      recorded,
    );
    return Effects.outsidePlan(gateway, name, scored.input);
  };
  const apply = async (scorer: Scorer, own: Scored): Promise<Score | Gap> => {
    let effects: Effects | undefined;
    unanswered = undefined;
    const score = await scorer.score(own, seen, () => (effects ??= effectsFor(scorer))).catch(toGap);
    return unanswered ? toGap(unanswered) : score;
  };
  try {
    const given = new Map<Scorer, Score | Gap>();
    // A class may be only for the trials that the other scorers failed.
    for (const scorer of list.toSorted(
      (left, right) => Number(!!left.method.classes) - Number(!!right.method.classes),
    )) {
      const own = narrowToAgent(scorer, scored);
      const entry = overrides?.get(scorer.name) ?? findForegone(scorer, own, seen, given) ?? (await apply(scorer, own));
      given.set(scorer, isGap(entry) || scorer.method.classes ? entry : identifyOutput(entry, scorer, own, seen));
    }
    const entries = list.map((scorer) => given.get(scorer) as Score | Gap);
    return { entries, scoring: (gateway?.spending ?? recorded?.spending ?? new Spending()).toSweepUsage() };
  } finally {
    await gateway?.close();
  }
}

function narrowToAgent({ of }: Scorer, scored: Scored): Scored {
  if (!of) return scored;
  const { outputs } = scored.result;
  return { ...scored, output: Object.hasOwn(outputs, of.text) ? (outputs[of.text] ?? null) : null, reply: null };
}

/** What stands without asking a scorer, since the trial is not one for it. */
function findForegone(
  { of, method: { onlyFailed, classes } }: Scorer,
  { result }: Scored,
  { agents }: Seen,
  given: Map<Scorer, Score | Gap>,
): Score | Gap | undefined {
  if (of && agents?.includes(of.text) === false) return IDLE;
  if (of && !classes && !Object.hasOwn(result.outputs, of.text))
    return { score: 0, unextracted: false, reason: `${of.text} gave no output.` };
  if (!onlyFailed) return undefined;
  const named = onlyFailed.scorers.map(({ text }) => text);
  const deciding = [...given].filter(
    ([{ name, method }]) => scoresAlone(method) && (named.length === 0 || named.includes(name)),
  );
  return skipUnlessFailed(deciding.map(([, entry]) => entry));
}

/** Adds what a label and a vote over repeats know its output by. */
function identifyOutput(
  score: Score,
  { name, labels, method }: Scorer,
  { output, gold, result }: Scored,
  seen: Seen,
): Score {
  const rival = seen.rivals?.get(name);
  const own = labels
    ? {
        ...score,
        outputHash: hashLabelled(
          { input: seen.input, gold },
          rival === undefined ? [output] : [output, rival],
          method.inEnvironment && result.digest,
        ),
      }
    : score;
  return seen.pool === 'whole' ? addOwnBallot(own, method, output) : own;
}

function findNoAnswer(scorer: string, reply: Reply): Stop | undefined {
  const { refusal, truncated, text } = reply;
  if (refusal !== undefined) return refusalBy(scorer, refusal);
  if (!truncated || text.trim() !== '') return undefined;
  return new Stop(
    'invalid_reply',
    `${scorer}: the reply to ask() was cut off before its first word${explainCut(reply)}.`,
  );
}

/** For calls that belong to no plan, which answer to the sweep's own limit alone. */
export function outsideGateway(
  settings: Omit<RunSettings, 'limits'>,
  services: RunServices,
  recorded?: RecordedEffects,
): Gateway {
  return new Gateway({ ...settings, isOutsidePlan: true, limits: NO_LIMITS }, services, recorded);
}
