import { asText, canonicalJson, type Json } from '../../base/json.js';
import type { Pattern } from '../../base/pattern.js';
import type { Effects } from '../../effects/effects.js';
import { callHook, type Hook } from '../../effects/kinds/hook.js';
import { compareMath } from '../../effects/kinds/math.js';
import type { Packet } from '../../plan/packet.js';
import type { Context } from '../../plan/plan.js';
import type { AnswerSource } from '../../replies/answers/answer.js';
import type { Ballot, BallotReadings } from '../../replies/answers/ballots.js';
import type { Fields } from '../../syntax/fields.js';
import type { Definition } from '../definition.js';
import { ANY_VALUE } from '../prompt.js';

/** `exact` compares whole outputs, or what is extracted from them. */
export const BALLOT_KINDS = ['number', 'choice', 'choices', 'yes-no', 'math', 'text', 'any', 'exact'] as const;

/** How an output is read as a ballot. */
export interface BallotRules {
  kind: (typeof BALLOT_KINDS)[number];
  isStrict: boolean | undefined;
  pattern: Pattern | undefined;
  hook: Hook<Json> | undefined;
}

type Voted = Pick<Packet, 'output' | 'source' | 'taints'>;

export type Count = { answer: Json; key: string; votes: number };

/** Their many patterns are slow to load, and most plans read no answer. */
let readers: typeof import('../../replies/answers/ballots.js') | undefined;

export function readBallotRules(
  fields: Fields,
  definition: Definition,
  kind: BallotRules['kind'] = 'exact',
): BallotRules {
  const pattern = fields.get('extract')?.pattern();
  const hookField = fields.get('extract-file');
  const hook = hookField && definition.hookAt(hookField, ANY_VALUE, false);
  if (hook) definition.stages.set('extract-file', hook);
  if (pattern && hook) fields.error('(extract …) and (extract-file …) cannot both stand here. Keep one.');
  return { kind, pattern, hook, isStrict: kind === 'exact' ? undefined : fields.get('strict')?.boolean() };
}

/** Reads outputs as ballots, each of them once. */
export class BallotBox {
  private readonly readings: BallotReadings[] = [];
  /** For each expression so far, the first one that equals it. */
  private readonly firstEquals = new Map<string, string>();

  constructor(
    private readonly rules: BallotRules,
    private readonly context: Context,
    private readonly effects: Effects,
  ) {}

  /** Each element of a list is one ballot. */
  async add(packets: readonly Voted[]): Promise<void> {
    const outputs = packets.flatMap(splitList);
    const picked: Json[] = [];
    for (const { output } of outputs) picked.push(await this.pick(output));
    for (const [at, voted] of outputs.entries()) this.readings.push(await this.read(voted, picked[at] ?? null));
  }

  /** Null is an abstention. */
  listBallots(): (Ballot | null)[] {
    return this.listRead(this.listLeanings().at(-1) ?? false);
  }

  /** Where a vote of only the first few outputs would read them another way: for how many, and what it would read. */
  findOtherReading(): { sizes: number[]; ballots: (Ballot | null)[] } | undefined {
    const leanings = this.listLeanings();
    const other = !leanings.at(-1);
    const firstDiffering = this.readings.findIndex(({ ballot, amidNumbers = ballot }) => ballot !== amidNumbers);
    const sizes = leanings.flatMap((leaning, at) => (leaning === other && at >= firstDiffering ? at + 1 : []));
    if (firstDiffering < 0 || sizes.length === 0) return undefined;
    return { sizes, ballots: this.listRead(other).slice(0, sizes.at(-1)) };
  }

  private listRead(isAboutNumbers: boolean): (Ballot | null)[] {
    return this.readings.map(({ ballot, amidNumbers }) => (isAboutNumbers && amidNumbers) || ballot);
  }

  /** After each output: whether half of the answers so far are quantities. */
  private listLeanings(): boolean[] {
    let balance = 0;
    return this.readings.map(({ isQuantity, isGiven }) => {
      balance += (isQuantity ? 2 : 0) - (isGiven ? 1 : 0);
      return balance >= 0;
    });
  }

  private async pick(output: Json): Promise<Json> {
    const { pattern, hook } = this.rules;
    if (pattern) return pattern.extract(asText(output)) ?? null;
    const picked = hook ? await callHook(this.effects, hook, { ...this.context, draft: output }) : output;
    return typeof picked === 'string' ? picked.trim() || null : picked;
  }

  private async read({ output, source: reply, taints }: Voted, picked: Json): Promise<BallotReadings> {
    const { kind, pattern, hook, isStrict } = this.rules;
    if (kind === 'exact') return { ballot: picked === null ? null : { answer: picked, key: canonicalJson(picked) } };
    const source: AnswerSource = {
      // A hook that gives null abstains.
      output: hook ? null : output,
      input: this.context.input,
      isCutOff: this.effects.endings.isCutOff(output, taints, reply),
      isStrict,
      ...((pattern || hook) && { extracted: asText(picked) || null }),
    };
    readers ??= await import('../../replies/answers/ballots.js');
    const readings = readers.readBallot(kind, source);
    if (kind !== 'math' || !readings.ballot) return readings;
    return { ballot: { ...readings.ballot, key: await this.findFirstEqual(readings.ballot.key) } };
  }

  private async findFirstEqual(answer: string): Promise<string> {
    const { firstEquals } = this;
    for (const first of firstEquals.has(answer) ? [] : new Set([...firstEquals.values(), answer])) {
      if ((await compareMath(() => this.effects, answer, first)) !== true) continue;
      firstEquals.set(answer, first);
      break;
    }
    return firstEquals.get(answer) ?? answer;
  }
}

/** The most frequent first, and of two with as many votes the one that came first. */
export function countBallots(ballots: (Ballot | null)[]): Count[] {
  const counts = new Map<string, Count>();
  for (const ballot of ballots.filter((each) => each !== null)) {
    const count = counts.get(ballot.key) ?? { ...ballot, votes: 0 };
    counts.set(ballot.key, { ...count, votes: count.votes + 1 });
  }
  return [...counts.values()].sort((left, right) => right.votes - left.votes);
}

/** Each element of a list, with the reply that it comes from. */
export function splitList({ output, source, taints }: Voted): Voted[] {
  if (!Array.isArray(output)) return [{ output, source, taints }];
  return output.flatMap((each, at) =>
    splitList({ output: each, source: Array.isArray(source) ? source[at] : null, taints }),
  );
}
