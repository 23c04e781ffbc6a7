import { asText, type Json } from '../base/json.js';
import type { Pattern } from '../base/pattern.js';
import { Stop } from '../base/stop.js';
import { readLimits } from '../compiler/read-limits.js';
import type { Effects } from '../effects/effects.js';
import type { Gap, Score } from '../journal/schemas/score-shapes.js';
import { scoresAlone } from '../journal/trial-scores.js';
import { commandCheck } from '../kit/commands/command.js';
import type { CommandCheck } from '../kit/commands/site.js';
import { Definition, type Scope } from '../kit/definition.js';
import type { Template } from '../kit/templates/template.js';
import { NO_TESTS, testsCheck } from '../kit/tests/tests-check.js';
import type { Model } from '../models/model.js';
import type { Limits } from '../plan/limits.js';
import type { CastBallots } from '../records/runs/pool-samples.js';
import type { AnswerSource } from '../replies/answers/answer.js';
import type { ReplyEndings } from '../replies/endings.js';
import type { ApartRequest } from '../sandbox/environment/spec.js';
import type { Field, Fields } from '../syntax/fields.js';
import type { Form } from '../syntax/form.js';
import { printForm } from '../syntax/print.js';
import { classifyMethod } from './classify.js';
import { type Fixture, playGames } from './games.js';
import { judgeMethod } from './judges.js';
import { type LabelSource, readLabelSource } from './label-source.js';
import { matchMethod } from './match.js';
import { type Method, SCORER_NAME, type Scored, type Setting, type TranscriptEntry, WHOLE_RUN } from './method.js';
import { pairwiseMethod } from './pairwise.js';
import { rubricMethod } from './rubric.js';
import { scoreBallots } from './score-ballots.js';
import { hookMethod } from './score-hook.js';

export const SCORED_NAMES = ['output', 'gold', 'input', 'result', 'reply', 'transcript'];

/** What was observed while a trial ran. */
export interface Seen {
  /** Each output of an agent. */
  readDrafts(agent: string): Json[] | undefined;
  readTranscript(): TranscriptEntry[];
  /** Those of the plan, if the record says. */
  agents?: string[];
  endings: ReplyEndings;
  /** The plan's input, which lacks the hidden columns. */
  input: Json;
  /** For each pairwise judge, the output to compare with. The rival itself has none. */
  rivals?: Map<string, Json>;
  /** For each ranking, the trial's games. */
  fixtures?: Map<string, Fixture[]>;
  /** Only in a variant with a curve: its samples' ballots, or `whole` if the trial is one sample. */
  pool?: CastBallots | 'whole';
}

const METHODS: Record<string, (field: Field, definition: Definition, setting: Setting) => Method> = {
  match: matchMethod,
  'score-file': hookMethod,
  judge: judgeMethod,
  pairwise: pairwiseMethod,
  rubric: rubricMethod,
  classify: classifyMethod,
  command: (field, definition) => makeCheckMethod(commandCheck(field, definition)),
  tests: (field, definition) => makeCheckMethod(testsCheck(field, definition), NO_TESTS),
};

/** A critique that matches `rowsFault` says nothing of the output. */
function makeCheckMethod(check: CommandCheck, rowsFault?: RegExp): Method {
  return {
    calls: 0,
    runs: 'command',
    inEnvironment: check.inEnvironment,
    async score(scored, effects) {
      const { status, critique: reason } = await check(scored, effects());
      if (reason && rowsFault?.test(reason)) throw new Stop('scorer_error', reason);
      return { score: Number(status === 'ok'), ...(reason && { reason }) };
    },
  };
}

export type Scorer = Pick<DeclaredScorer, 'name' | 'each' | 'score'> & {
  of?: Form;
  scoreDraft?: DeclaredScorer['scoreDraft'];
  labels?: LabelSource;
  task?: string;
  /** Its tests have been seen to pass a solution. */
  isChecked?: boolean;
  templates?: Template[];
  models?: Model[];
  method: Omit<Method, 'score'>;
  describeCommand?(scored: Scored): ApartRequest | undefined;
};

/** Whether all of a scenario's expectations hold. */
export const PASSED: Scorer = {
  name: 'passed',
  each: undefined,
  method: { calls: 0 },
  score: async ({ result }) => ({ score: Number(result.scenario?.passed === true), unextracted: false }),
};

export class DeclaredScorer {
  readonly name: string;
  /** The agent whose every output is scored too. */
  readonly each: Form | undefined;
  /** The agent whose last output is scored in place of the plan's. */
  readonly of: Form | undefined;
  readonly method: Method;
  readonly labels: LabelSource | undefined;
  /** What it asks of an output. That leaves out a judge's model, since labels hold for any. */
  readonly task: string;
  readonly templates: Template[];
  readonly models: Model[];
  private readonly pattern: Pattern | undefined;

  constructor(field: Field, scope: Scope, setting: Setting & { limits: Limits }) {
    this.name = field.at(0).word()?.text ?? '';
    if (!SCORER_NAME.test(this.name))
      field.error('A scorer starts with its name, of letters and digits: (scorer NAME …).');
    const fields = field.fields(`The scorer ${this.name}`, 1);
    const limits = readLimits(
      fields.get('limits'),
      setting.limits,
      ['max_hook_calls', 'hook_timeout_s'],
      "A scorer's (limits …)",
    );
    const definition = new Definition(this.name, fields, limits, scope);
    const methods = Object.entries(METHODS).flatMap(([kind, read]) =>
      fields.each(kind).map((given) => read(given, definition, setting)),
    );
    if (methods.length !== 1)
      fields.error(
        `A scorer needs exactly one of ${Object.keys(METHODS)
          .map((kind) => `(${kind} …)`)
          .join(', ')}.`,
      );
    this.method = methods[0] ?? { calls: 0, score: async () => ({ score: 0 }) };
    const forms = Object.keys(METHODS).flatMap((kind) =>
      fields.each(kind).flatMap(({ values }) => [kind, ...values.slice(this.method.isJudge ? 1 : 0).map(printForm)]),
    );
    this.task = JSON.stringify([forms, this.method.rowNeeds?.column]);
    this.templates = definition.templates;
    this.models = [...definition.models];
    this.pattern = fields.get('extract')?.pattern();
    this.each = fields.get('each')?.word();
    this.of = fields.get('of')?.word();
    const labels = fields.get('labels');
    this.labels = labels && readLabelSource(labels, this.method, setting.variants);
    const clash = this.findClash(fields);
    if (clash) fields.error(clash);
    fields.finish();
  }

  async score(scored: Scored, seen: Seen, effects: () => Effects): Promise<Score | Gap> {
    const fixtures = seen.fixtures?.get(this.name);
    if (fixtures) return playGames(fixtures, effects, (rival, own) => this.scoreOne(scored, seen, false, own, rival));
    const isCutOff = seen.endings.isCutOff(findEnd(scored.output), scored.result.taints, findEnd(scored.reply));
    const last = await this.scoreOne(scored, seen, isCutOff, effects);
    if (typeof seen.pool === 'object' && scoresAlone(this.method))
      await this.addPool(last, seen.pool, scored, seen, effects);
    if (!this.each) return last;
    const steps: number[] = [];
    const drafts = seen.readDrafts(this.each.text);
    if (!drafts)
      throw new Stop(
        'scorer_error',
        `The drafts of ${this.each.text} are missing from this record of an earlier version. Remove (each …), or fork the sweep.`,
      );
    for (const output of drafts) {
      const before = steps.at(-1);
      // A draft that states no answer leaves the one before it standing.
      if (before !== undefined && this.extracted(output) === null) steps.push(before);
      else if (asText(output) === asText(scored.output)) steps.push(last.score);
      else steps.push((await this.scoreDraft(output, scored, seen, () => effects().step('step'))).score);
    }
    return { ...last, steps: steps.length > 0 ? steps : [last.score] };
  }

  /** Scores something that the run wrote on its way, as if that were the output. */
  scoreDraft(output: Json, scored: Scored, seen: Seen, effects: () => Effects): Promise<Score> {
    return this.scoreOne(
      { ...scored, output, reply: null },
      seen,
      seen.endings.holdsCutReply(findEnd(output)),
      effects,
    );
  }

  /** Its command in the environment, if it has one. */
  describeCommand(scored: Scored): ApartRequest | undefined {
    return this.method.inEnvironment?.(withExtracted(scored, this.extracted(scored.output)));
  }

  /** Scores the other answers of the vote. A scorer that looks at the whole run could not tell what they would get. */
  private async addPool(
    own: Score,
    cast: CastBallots,
    scored: Scored,
    seen: Seen,
    effects: () => Effects,
  ): Promise<void> {
    if (this.of || usesAny(this, WHOLE_RUN)) own.readsResult = true;
    if (own.readsResult) return;
    const pool = await scoreBallots(cast, this.method, { ...scored, ...own }, async (output) => {
      const isCutOff = seen.endings.isCutOff(findEnd(output), scored.result.taints);
      // It has the scorer's own seeds, so a later plan that ends on this answer reuses the judge's reply.
      const other = await this.scoreOne({ ...scored, output }, seen, isCutOff, () => effects().standIn('answer'));
      if (other.readsResult) own.readsResult = true;
      return other.score;
    });
    if (!own.readsResult) own.pool = pool;
  }

  private findClash(fields: Fields): string | undefined {
    const { inEnvironment, classes } = this.method;
    const findAny = (...names: string[]): string | undefined => names.find((name) => fields.has(name));
    if (inEnvironment && usesAny(this, ['transcript']))
      return 'A command in the environment runs before the trial has ended, so it has no transcript. Use a second scorer for that.';
    const ofAgent = inEnvironment && findAny('each', 'of');
    if (ofAgent)
      return `An environment has only its last state, so (${ofAgent} …) cannot go with (in environment). Remove one.`;
    const ofScores = classes && findAny('each', 'labels');
    if (ofScores) return `A class is no score, so (${ofScores} …) cannot go with (classify …). Remove it.`;
    const ofPlan = this.of && findAny('pairwise', 'labels');
    return ofPlan && `(${ofPlan} …) goes by the plan's output, so it cannot go with (of …). Remove one.`;
  }

  private extracted(output: Json): AnswerSource['extracted'] {
    return this.pattern && (this.pattern.extract(asText(output)) ?? null);
  }

  private async scoreOne(
    scored: Scored,
    { input, rivals, readTranscript }: Seen,
    isCutOff: boolean,
    effects: () => Effects,
    whole = rivals?.get(this.name),
  ): Promise<Score> {
    const { output } = scored;
    const extracted = this.extracted(output);
    const unextracted = extracted === null;
    const seesBlank = this.method.seesBlank || this.method.inEnvironment;
    if (!seesBlank && asText(output).trim() === '') return { score: 0, unextracted };
    const source = { output, input, extracted, isCutOff, readTranscript };
    const rival = whole === undefined ? undefined : (this.extracted(whole) ?? whole);
    const shown = usesAny(this, ['transcript']) ? { ...scored, transcript: readTranscript() } : scored;
    const score = await this.method.score(withExtracted(shown, extracted), effects, source, rival);
    return Object.assign(score, { unextracted });
  }
}

/** Whether a scorer's templates look at any of these variables. */
export function usesAny({ templates = [] }: Pick<Scorer, 'templates'>, names: string[]): boolean {
  return templates.some(({ uses }) => uses.some(({ name }) => names.includes(name)));
}

function withExtracted(scored: Scored, extracted: AnswerSource['extracted']): Scored {
  return typeof extracted === 'string' ? { ...scored, output: extracted } : scored;
}

/** A list's answer is read from its last item. */
function findEnd(output: Json): Json {
  return Array.isArray(output) ? (output.at(-1) ?? null) : output;
}
