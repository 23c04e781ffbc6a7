import { checkUnchanged } from '../../base/modules.js';
import { Stop } from '../../base/stop.js';
import { oneLine } from '../../base/text.js';
import { PLAN_FOLDER, type Workplace } from '../../sandbox/programs/private-copy.js';
import type { EffectEnvironment } from '../effect.js';
import { BUDGET_TAINT, type Effects } from '../effects.js';
import type { Performed } from '../performed.js';
import { openWorkplace } from '../workplace.js';
import { Attempt } from './attempt.js';
import type { ProgramRun } from './program-call.js';
import { ProgramCalls } from './program-calls.js';

/** Like the plan's folder, an environment has no path to hide, and nothing in it can be undone. */
const IN_ENVIRONMENT: Workplace = { ...PLAN_FOLDER };

/** Runs a program. In a trial, it runs again whenever it stopped waiting for a reply, since the wait was not its doing. */
export async function runProgram(
  run: ProgramRun,
  effects: Effects,
  outside: EffectEnvironment,
): Promise<Performed<string>> {
  checkUnchanged(run.files);
  const inside = run.inEnvironment ? effects.environment : undefined;
  const place = inside && outside.sweep ? IN_ENVIRONMENT : await openWorkplace(effects, outside);
  const calls = new ProgramCalls(run, effects);
  const subject = `${effects.agent}: the program "${oneLine(run.argv.join(' '), 80)}"`;
  try {
    // Each round has one more reply ready, so max_program_calls bounds the rounds.
    for (;;) {
      const undo = place.mark();
      const attempt = new Attempt(run, subject, calls, place, outside, inside);
      const output = await attempt.run();
      const { failure, declined, isBudgetSpent } = await calls.drain();
      // A program that crashed on an error of ours is not to blame for it, so those go first.
      if (failure ?? attempt.failure) throw (failure ?? attempt.failure)?.error;
      place.check();
      if (!calls.hasAbandoned || (place === PLAN_FOLDER && !attempt.crash)) {
        attempt.throwIfFailed(declined);
        return { value: place.conceal(output), taint: isBudgetSpent ? BUDGET_TAINT : undefined };
      }
      if (!undo())
        throw new Stop(
          'program_timeout',
          `${subject} stopped waiting for a reply, which has come since. Resume to run it again, or raise its client's timeout.`,
        );
      await calls.rewind();
    }
  } finally {
    await calls.drain();
    calls.count();
  }
}
