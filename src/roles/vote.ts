import { asText, canonicalJson, type Json } from '../base/json.js';
import { pick } from '../base/random.js';
import type { Effects } from '../effects/effects.js';
import { callHook } from '../effects/kinds/hook.js';
import { compareMath } from '../effects/kinds/math.js';
import type { Definition } from '../kit/definition.js';
import { ANY_VALUE } from '../kit/prompt.js';
import type { Packet } from '../plan/packet.js';
import type { Behaviour, Context, Move } from '../plan/plan.js';
import { type AnswerSource, type KindName, readAnswer } from '../replies/answers/answer.js';
import { readAnyKind } from '../replies/answers/ballots.js';
import { normalised } from '../replies/answers/text.js';

/** `answer` is what the vote would output. Ballots with the same `key` count together. */
type Ballot = { answer: Json; key: string };

/** Who voted for each answer of the tally, and the winner's place in it. */
export type VoteView = { voters: string[][]; abstainers: string[]; winner: number | null };

const DONE: Move = { verdict: 'done', route: 'send-to' };
const KINDS = ['number', 'choice', 'choices', 'yes-no', 'math', 'text', 'any'] as const;

export function vote(definition: Definition): Behaviour {
  const { fields } = definition;
  definition.route('send-to');
  const pattern = fields.get('extract')?.pattern();
  const hook = definition.hook('extract-file', ANY_VALUE, false);
  if (pattern && hook) fields.error('(extract …) and (extract-file …) cannot both stand here. Keep one.');
  const tie = fields.get('tie')?.choice(['first', 'random']);
  const kind = fields.get('answer')?.choice(KINDS);
  const isStrict = kind && fields.get('strict')?.boolean();

  const pickedFrom = async (output: Json, context: Context, effects: Effects): Promise<Json> => {
    if (pattern) return pattern.extract(asText(output)) ?? null;
    const picked = hook ? await callHook(effects, hook, { ...context, draft: output }) : output;
    return typeof picked === 'string' ? picked.trim() || null : picked;
  };

  const ballotsIn = async (
    inbox: readonly Packet[],
    context: Context,
    effects: Effects,
  ): Promise<(Ballot | undefined)[]> => {
    const outputs = inbox.flatMap(({ output, taints }) => flatten(output).map((each) => ({ output: each, taints })));
    const picked: Json[] = [];
    for (const { output } of outputs) picked.push(await pickedFrom(output, context, effects));
    if (!kind) return picked.map((answer) => (answer === null ? undefined : { answer, key: canonicalJson(answer) }));
    const sources = outputs.map(
      ({ output, taints }, at): AnswerSource => ({
        // A hook that gives null abstains.
        output: hook ? null : output,
        input: context.input,
        isCutOff: effects.endings.isCutOff(output, taints),
        isStrict,
        ...((pattern || hook) && { extracted: asText(picked[at]) || null }),
      }),
    );
    return kind === 'any' ? readAnyKind(sources) : readAll(kind, sources, effects);
  };

  return {
    handles: 'makes',
    moves: [DONE],
    calls: 0,
    async activate(context, effects, inbox) {
      const ballots = await ballotsIn(inbox, context, effects);
      const counts = new Map<string, { answer: Json; votes: number }>();
      for (const { answer, key } of ballots.filter((ballot) => ballot !== undefined)) {
        const count = counts.get(key) ?? { answer, votes: 0 };
        counts.set(key, { ...count, votes: count.votes + 1 });
      }
      const tally = [...counts.values()].sort((left, right) => right.votes - left.votes);
      const leaders = tally.filter(({ votes }) => votes === tally[0]?.votes);
      const winner = tie === 'random' ? pick(leaders, effects.random('tie')) : leaders[0];
      if (!winner) effects.taint('no_answer');
      const voters = inbox.flatMap(({ author, output }) =>
        flatten(output).map((_, at) => (Array.isArray(output) ? `${author} ${at + 1}` : author)),
      );
      const whose = (key: string | undefined): string[] => voters.filter((_, at) => ballots[at]?.key === key);
      const keyOf = new Map([...counts].map(([key, count]) => [count, key]));
      effects.noteView({
        voters: tally.map((count) => whose(keyOf.get(count))),
        abstainers: whose(undefined),
        winner: winner ? tally.indexOf(winner) : null,
      } satisfies VoteView);
      const abstentions = ballots.filter((ballot) => ballot === undefined).length;
      return { move: DONE, output: winner?.answer ?? null, details: { tally, abstentions } };
    },
  };
}

async function readAll(kind: KindName, sources: AnswerSource[], effects: Effects): Promise<(Ballot | undefined)[]> {
  const answers = sources.map((source) => readAnswer(kind, source).answer?.text);
  const distinct = new Set(answers.filter((answer) => answer !== undefined));
  const keys = kind === 'math' ? await firstEquals(distinct, effects) : undefined;
  return answers.map((answer) =>
    answer === undefined
      ? undefined
      : { answer, key: kind === 'text' ? normalised(answer) : (keys?.get(answer) ?? answer) },
  );
}

/** For each expression, the first one that equals it. */
async function firstEquals(expressions: Set<string>, effects: Effects): Promise<Map<string, string>> {
  const firsts = new Map<string, string>();
  for (const expression of expressions) {
    for (const first of new Set([...firsts.values(), expression])) {
      if ((await compareMath(() => effects, expression, first)) !== true) continue;
      firsts.set(expression, first);
      break;
    }
  }
  return firsts;
}

function flatten(output: Json): Json[] {
  return Array.isArray(output) ? output.flatMap(flatten) : [output];
}
