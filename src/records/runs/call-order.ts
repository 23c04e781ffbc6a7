import type { OutcomeEvent, StepEvent } from '../../journal/events.js';
import { isStep } from '../../journal/hashing.js';
import { ASK } from '../../journal/key.js';
import type { RunRecord } from '../../journal/record.js';
import { followDigest, listCounted } from './run-digest.js';

type Counted = StepEvent | OutcomeEvent;

const PROGRAM = new RegExp(`^.*/program(\\.\\d+)?(?=/${ASK}\\.)`);

/** The steps and the outcomes that a run's digest covers, in an order that no timing decides. */
export function orderCalls(record: RunRecord, countMessages: (event: OutcomeEvent) => number): Counted[] {
  const groups: { program: string | undefined; events: Counted[] }[] = [];
  // Under `--jobs`, only a run that stopped may have replies which it never came to count.
  const hasStopped = record.end && record.end.status !== 'completed';
  for (const event of hasStopped ? followDigest(record).covered : listCounted(record)) {
    const program = isStep(event) ? undefined : PROGRAM.exec(event.key)?.[0];
    const last = groups.at(-1);
    if (last && last.program === program) last.events.push(event);
    else groups.push({ program, events: [event] });
  }
  // A program's calls are counted in the order of their hashes. By length, each conversation reads from its start.
  const measure = (event: Counted): number => countMessages(event as OutcomeEvent);
  return groups.flatMap(({ program, events }) =>
    program === undefined ? events : events.sort((left, right) => measure(left) - measure(right)),
  );
}
