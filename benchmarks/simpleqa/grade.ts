import type { ScoreHook } from 'sim-agent';

/** How every reply of the "test" model starts. */
const FILLER = '[test model]';
const TRIES = 2;
const GRADE = /^(?:.*\bgrade(?: is)?)?\W*\b(correct|incorrect|unattempted)\W*$/gim;

const writePrompt = (question: string, gold: string, reply: string): string => `Hold a reply against the known answer.

<question>${question}</question>
<known>${gold}</known>
<reply>${reply}</reply>

There are three grades:
- correct: the reply states the known answer, and nothing that conflicts with it. Wording, spelling and doubts do not matter, and it may leave out what the question already says. A number must agree as far as the known answer's digits go.
- incorrect: the reply states something that conflicts with the known answer, even as a guess.
- unattempted: the reply does neither, as when it declines or stays too vague.

Trust the known answer over what you remember. Give your reason in one sentence.
Then end with one of these lines: 'Grade: correct', 'Grade: incorrect' or 'Grade: unattempted'.`;

const grade: ScoreHook<{ input: { problem: string }; gold: string }> = async ({ input, gold, output, ask }) => {
  const reply = typeof output === 'string' ? output.trim() : JSON.stringify(output ?? '');
  if (output === null || reply === '' || reply.startsWith(FILLER))
    return { score: 0, answer: 'unattempted', reason: 'The reply is blank or filler, so no judge was asked.' };
  for (let tried = 0; tried < TRIES; tried++) {
    const reason = await ask(writePrompt(input.problem, gold, reply));
    if (reason.startsWith(FILLER))
      throw new Error(
        'The judge is the "test" model, which cannot grade. Name a real one in study.sexpr, like (model judge "qwen3:32b"), and sweep again',
      );
    const answer = [...reason.matchAll(GRADE)].at(-1)?.[1]?.toLowerCase();
    if (answer) return { score: answer === 'correct', answer, reason };
  }
  throw new Error(
    `The judge gave no grade in ${TRIES} tries. Name a stronger one in the (model judge …) of study.sexpr`,
  );
};

export default grade;
