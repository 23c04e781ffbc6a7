import type { Verdict } from '../roles/kit/verdict.js';
import { verdictIn, verdictSchema } from '../roles/kit/verdict.js';
import type { Findings } from './driver.js';
import type { Expectation, ExpectationType, Happened } from './expectations.js';
import type { Session } from './session.js';

/** Plays the turns, and then checks what was expected of them. A run that stops first reports each as unchecked. */
export async function withExpectations(
  session: Session,
  expectations: Expectation[],
  types: Record<string, ExpectationType>,
  found: Findings,
  play: () => Promise<void>,
): Promise<void> {
  found.expectations = expectations.map(({ type, description }) => ({
    type,
    passed: false,
    detail: 'the run ended before this was checked',
    ...(description && { description }),
  }));
  await play();

  const happened: Happened = {
    turns: session.turns,
    actions: session.mind.actions,
    memory: session.mind.memory,
    async judge(criterion) {
      const { status, critique } = await verdictOn(
        session,
        session.texts.get('judge')({ transcript: session.transcript(), criterion }),
      );
      return [status === 'ok', `the judge said ${status}${critique ? `: ${critique}` : ''}`];
    },
  };
  for (const [at, { type, params }] of expectations.entries()) {
    const [passed, detail] = (await types[type]?.check(happened, params)) ?? [
      false,
      'this release has no such expectation',
    ];
    Object.assign(found.expectations[at] ?? {}, { passed, detail });
  }
}

/** One call to the driver's model. */
export async function verdictOn(session: Session, question: string): Promise<Verdict> {
  const prompt = `${question}\n\n${session.texts.get('gateVerdict')()}`;
  return verdictIn(await session.attempt<Verdict>(verdictSchema(['ok', 'fail']), prompt, { judged: question }), 'fail');
}
