import type { Effects } from '../../effects/effects.js';
import type { Context, Made } from '../../plan/plan.js';
import { countSamplesToGo } from '../../stats/stopping.js';
import type { Definition } from '../definition.js';
import { BALLOT_KINDS, BallotBox, type BallotRules, countBallots, readBallotRules } from './ballot-box.js';

/** `(stop-when-agreed KIND CONFIDENCE OPTION…)`. */
type Stopping = { rules: BallotRules; confidence: number };

/** An output counts as cut off only if it ends where one of the run's replies was cut. */
const MAY_BE_CUT = [{ agent: '', reason: 'truncated' }];

export function readStopping(definition: Definition): Stopping | undefined {
  const field = definition.fields.get('stop-when-agreed');
  if (!field) return undefined;
  if (!definition.fields.has('samples'))
    field.error('This needs the most samples that may be drawn. Add (samples N) to the agent.');
  if (field.values.length < 2)
    return field.error('Say what kind of answer to compare and how sure to be, like (stop-when-agreed number 0.95).');
  const options = field.fields('(stop-when-agreed …)', 2);
  const rules = readBallotRules(options, definition, field.at(0).choice(BALLOT_KINDS));
  options.finish();
  const confidence = field.at(1).number() ?? 0.95;
  if (confidence <= 0.5 || confidence >= 1)
    field.error(`The confidence must be above 0.5 and below 1, not ${confidence}. Write one like 0.95.`);
  return { rules, confidence };
}

/** Draws in batches that a serial run would draw whole, so that `--jobs` pays for no sample more. */
export async function sampleUntilAgreed(
  { rules, confidence }: Stopping,
  most: number,
  context: Context,
  effects: Effects,
  draw: (count: number) => Promise<Made[]>,
): Promise<Made[]> {
  const box = new BallotBox(rules, context, effects);
  const made: Made[] = [];
  for (let wanted = countSamplesToGo([], confidence, most); wanted > 0; ) {
    const batch = (made.length === 0 ? await draw(wanted) : await effects.withinBudget(() => draw(wanted))) ?? [];
    for (const each of batch) made.push(each);
    if (batch.length < wanted || made.length === most) break;
    const taints = effects.endings.hasCutReply ? MAY_BE_CUT : [];
    await box.add(batch.map(({ output, source }) => ({ output, source, taints })));
    const votes = countBallots(box.listBallots()).map((count) => count.votes);
    wanted = countSamplesToGo(votes, confidence, most - made.length);
  }
  return made;
}
