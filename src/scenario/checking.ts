import type { Verdict } from '../roles/kit/verdict.js';
import { verdictIn, verdictSchema } from '../roles/kit/verdict.js';
import type { Findings } from './driver.js';
import type { Expectation, ExpectationType, Happened } from './expectations.js';
import type { Stage } from './stage.js';

/** Plays the turns, and then checks what was expected of them. A run that stops first reports each as unchecked. */
export async function withExpectations(
  stage: Stage,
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
    turns: stage.turns,
    actions: stage.mind.actions,
    memory: stage.mind.memory,
    async judge(criterion) {
      const { status, critique } = await verdictOn(
        stage,
        stage.texts.get('judge')({ transcript: stage.transcript(), criterion }),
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
export async function verdictOn(stage: Stage, question: string): Promise<Verdict> {
  const prompt = `${question}\n\n${stage.texts.get('gateVerdict')()}`;
  return verdictIn(await stage.attempt<Verdict>(verdictSchema(['ok', 'fail']), prompt, { judged: question }), 'fail');
}
