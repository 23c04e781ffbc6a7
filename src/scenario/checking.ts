import { type JsonReply, requireValid } from '../kit/json/json-call.js';
import { readVerdict, type Verdict, verdictSchema } from '../kit/json/verdict.js';
import { type ExpectationResult, NOT_REACHED } from '../records/runs/scenario-report.js';
import type { Findings } from './driver.js';
import type { Expectation, ExpectationType, Happened } from './expectations.js';
import type { Expected } from './read-expectations.js';
import type { Session } from './session.js';

/** Plays the turns, and then checks what was expected of them. A run that stops first reports each as not reached. */
export async function withExpectations(
  session: Session,
  { expectations, unchecked = [] }: Expected,
  types: Record<string, ExpectationType>,
  found: Findings,
  play: () => Promise<void>,
): Promise<void> {
  found.unchecked = unchecked;
  found.expectations = expectations.map(({ type, description, params }) => ({
    type,
    passed: false,
    detail: NOT_REACHED,
    ...(description && { description }),
    expected: inWords(type, params),
    status: 'not run',
  }));
  await play();

  const happened: Happened = {
    turns: session.turns,
    actions: session.mind.actions,
    memory: session.mind.memory,
    async judge(criterion) {
      const answer = await askVerdict(
        session,
        session.texts.get('judge')({ transcript: session.transcript(), criterion }),
      );
      // A judge that gives no verdict says nothing of the agent.
      if (answer.problem !== undefined) requireValid(answer, session.effects());
      const { status, critique } = readVerdict(answer, 'fail');
      return [status === 'ok', `the judge said ${status}${critique ? `: ${critique}` : ''}`];
    },
  };
  for (const [at, { type, params, fault }] of expectations.entries()) {
    const checked = fault ? undefined : await types[type]?.check(happened, params);
    const [passed, detail] = checked ?? [false, fault ?? 'this release has no such expectation'];
    const { status: _, ...asked } = found.expectations[at] as ExpectationResult;
    found.expectations[at] = { ...asked, passed, detail: passed ? detail : `${detail}. Expected: ${asked.expected}` };
  }
}

function inWords(type: string, params: Expectation['params']): string {
  const given = Object.entries(params).map(
    ([name, value]) => `${name} ${typeof value === 'string' ? `"${value}"` : value}`,
  );
  return given.length > 0 ? `${type} (${given.join(', ')})` : type;
}

/** One call to the driver's model. */
export async function verdictOn(session: Session, question: string): Promise<Verdict> {
  return readVerdict(await askVerdict(session, question), 'fail');
}

function askVerdict(session: Session, question: string): Promise<JsonReply<Verdict>> {
  const prompt = `${question}\n\n${session.texts.get('gateVerdict')()}`;
  return session.attempt<Verdict>(verdictSchema(['ok', 'fail']), prompt, { judged: question });
}
