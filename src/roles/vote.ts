import { roundFloatNoise } from '../base/json.js';
import { pick } from '../base/random.js';
import type { RecordedBallots } from '../journal/schemas/ballots.js';
import type { Definition } from '../kit/definition.js';
import {
  BALLOT_KINDS,
  BallotBox,
  type Count,
  countBallots,
  readBallotRules,
  splitList,
} from '../kit/tries/ballot-box.js';
import type { Behaviour, Move } from '../plan/plan.js';
import type { Ballot } from '../replies/answers/ballots.js';

/** Who voted for each answer of the tally, and the winner's place in it. */
export type VoteView = { voters: string[][]; abstainers: string[]; winner: number | null } & RecordedBallots;

const DONE: Move = { verdict: 'done', route: 'send-to' };
const SPLIT: Move = { verdict: 'split', route: 'on-split' };

export function vote(definition: Definition): Behaviour {
  const { fields } = definition;
  definition.route('send-to');
  const rules = readBallotRules(fields, definition, fields.get('answer')?.choice(BALLOT_KINDS));
  const tie = fields.get('tie')?.choice(['first', 'random']);
  const below = readSplit(definition);

  return {
    handles: 'makes',
    moves: below === undefined ? [DONE] : [DONE, SPLIT],
    calls: 0,
    readings: rules.kind === 'any' ? 2 : undefined,
    async activate(context, effects, inbox) {
      const box = new BallotBox(rules, context, effects);
      await box.add(inbox);
      const ballots = box.listBallots();
      const counts = countBallots(ballots);
      const leaders = counts.filter(({ votes }) => votes === counts[0]?.votes);
      const winner = tie === 'random' ? pick(leaders, effects.random('tie')) : leaders[0];
      const share = winner ? roundFloatNoise(winner.votes / ballots.length) : 0;
      const isSplit = below !== undefined && share < below;
      // The agent that takes over does not build on the missing answer.
      if (!winner && !isSplit) effects.taint('no_answer');
      const voters = inbox.flatMap((packet) =>
        splitList(packet).map((_, at) => (Array.isArray(packet.output) ? `${packet.author} ${at + 1}` : packet.author)),
      );
      const whose = (key: string | undefined): string[] => voters.filter((_, at) => ballots[at]?.key === key);
      const other = box.findOtherReading();
      effects.noteView({
        voters: counts.map(({ key }) => whose(key)),
        abstainers: whose(undefined),
        winner: winner ? counts.indexOf(winner) : null,
        ballots: recordBallots(ballots, counts),
        ...(other && { other: { sizes: other.sizes, ballots: recordBallots(other.ballots, counts) } }),
      } satisfies VoteView);
      const tally = counts.map(({ answer, votes }) => ({ answer, votes }));
      const abstentions = ballots.filter((ballot) => ballot === null).length;
      return {
        move: isSplit ? SPLIT : DONE,
        output: winner?.answer ?? null,
        details: { tally, abstentions, ...(below !== undefined && { share }) },
      };
    },
  };
}

/** Reads `(on-split A… (below SHARE))`, and gives the share. */
function readSplit({ fields, routes }: Definition): number | undefined {
  const field = fields.get('on-split');
  if (!field) return undefined;
  const [targets, options] = field.split('below');
  routes.set('on-split', targets.words());
  const below = options.get('below');
  if (!below) field.error('Say when the vote is split, like (on-split Expert (below 0.6)).');
  return below?.number(0, 1) ?? 0;
}

function recordBallots(ballots: (Ballot | null)[], counts: Count[]): RecordedBallots['ballots'] {
  const groups = new Map(counts.map(({ key }, at) => [key, at]));
  return ballots.map((ballot) => {
    if (!ballot) return null;
    const group = groups.get(ballot.key) ?? groups.size;
    groups.set(ballot.key, group);
    // Only a text has several spellings.
    const isAsCounted = counts[group] && (typeof ballot.answer !== 'string' || ballot.answer === counts[group].answer);
    return isAsCounted ? { group } : { answer: ballot.answer, group };
  });
}
