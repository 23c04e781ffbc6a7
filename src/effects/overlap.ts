import type { Lane } from './lane.js';

/**
 * Runs up to `jobs` branches at once, to the same effect as one after the other.
 * The first to fail in declared order decides, and replies in flight are awaited, so that they reach the journal.
 */
export async function overlap<Value>(
  parent: Lane,
  jobs: number,
  count: number,
  branch: (lane: Lane, index: number) => Promise<Value>,
): Promise<Value[]> {
  const started: { lane: Lane; result: Promise<Value> }[] = [];
  let hasFailed = false;
  const haltFrom = (index: number, error: unknown): void => {
    hasFailed = true;
    for (const { lane } of started.slice(index)) lane.halt(error);
  };
  const startNext = (): void => {
    const index = started.length;
    if (hasFailed || index === count) return;
    const lane = parent.branch();
    if (index === 0) lane.takeTurn();
    const result = (async (): Promise<Value> => branch(lane, index))();
    started.push({ lane, result });
    result.then(startNext, (error) => haltFrom(index, error));
  };

  for (let job = 0; job < Math.min(jobs, count); job++) startNext();
  const values: Value[] = [];
  try {
    for (const { lane, result } of started) {
      lane.takeTurn();
      values.push(await result);
    }
    return values;
  } catch (error) {
    haltFrom(0, error);
    await Promise.allSettled(started.map(({ result }) => result));
    throw parent.halt(error);
  }
}
