import seedrandom from 'seedrandom';
import { SimAgentError } from 'sim-agent';
import { expect } from 'vitest';

export const ROUNDS = Number(process.env.SIM_AGENT_FUZZ ?? 100);
export const TIMEOUT_MS = 60_000 + 200 * ROUNDS;

/** Each input must be refused with a sentence, or else pass its checks. A fuzzer that mostly has one outcome tests little. */
export async function fuzz(name, rounds, leastAccepted, attempt) {
  const finds = new Map();
  let accepted = 0;
  for (let round = 0; round < rounds; round++) {
    try {
      await attempt(seedrandom(`${name} ${round}`));
      accepted += 1;
    } catch (error) {
      if (!(error instanceof SimAgentError))
        finds.set(error.message.slice(0, 70), `round ${round}: ${error.stack.slice(0, 500)}`);
    }
  }
  expect([...finds.values()]).toEqual([]);
  expect(accepted).toBeGreaterThanOrEqual(leastAccepted * rounds);
  expect(accepted).toBeLessThan(0.9 * rounds);
}

/** What Node or a library says, where the product should have said something. */
export const RAW_ERROR =
  /has a fault|Cannot read prop|Cannot convert|is not (a function|iterable)|call stack|\[object |\bE[A-Z]{4,}: |\n +at /;

/** Gives the value, or else the refusal, which must name this place. */
export async function readOrRefuse(place, read) {
  try {
    return { value: await read() };
  } catch (error) {
    if (!(error instanceof SimAgentError)) throw error;
    if (!place.test(error.message) || RAW_ERROR.test(error.message)) throw new Error(`Badly said: ${error.message}`);
    return { refusal: error };
  }
}
