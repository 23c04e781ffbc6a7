import { Stop } from '../base/stop.js';
import type { Effects } from '../effects/effects.js';
import { JsonCall } from '../kit/json/json-call.js';
import { objectSchema, STRING } from '../kit/json/json-schema.js';
import { withPrompt } from '../kit/prompt.js';
import { Texts } from '../kit/texts.js';
import { extend, messageOfReply } from '../models/conversation.js';
import type { Model } from '../models/model.js';
import { explainCut } from '../replies/reply.js';
import type { OptimizeTexts } from './texts.js';

export type Proposal = { reason: string; text: string };

const SCHEMA = objectSchema({ reason: STRING, text: STRING });

/** Asks for a rewrite until `problemWith` finds none, as often as `(repairs N)` allows. Gives the last, with its problem. */
export async function propose(
  prompt: string,
  problemWith: (proposal: Proposal) => string | undefined,
  { model, repairs, texts, effects }: { model: Model; repairs: number; texts: OptimizeTexts; effects: Effects },
): Promise<{ proposal?: Proposal; problem: string | undefined }> {
  const call = new JsonCall<Proposal>(model, SCHEMA, 0, new Texts(texts.archived));
  let conversation = withPrompt(null, prompt);
  let cutOff = '';
  try {
    for (let repair = 0; ; repair++) {
      const { value: proposal, problem: flaw, reply } = await call.attempt(effects.step('proposal'), conversation);
      if (reply.truncated) cutOff = `. A reply was cut off${explainCut(reply, 'proposer')}`;
      const problem = !proposal
        ? `the reply is not {reason, text}: ${flaw}`
        : proposal.text.trim() === ''
          ? 'its text is empty'
          : problemWith(proposal);
      if (problem === undefined || repair === repairs || reply.refusal !== undefined)
        return { proposal, problem: problem && problem + cutOff };
      conversation = withPrompt(extend(conversation, messageOfReply(reply)), texts.get('rejection')({ problem }));
    }
  } catch (error) {
    // A prompt that is too long would be so again after a resume.
    if (error instanceof Stop && error.reason === 'context') return { problem: error.message };
    throw error;
  }
}
