import * as z from 'zod';
import { damageError, SimAgentError } from '../base/errors.js';
import { jsonOrText } from '../base/json.js';
import { MEMORY_FILE } from '../journal/format.js';
import { nameJournal, type RunRecord } from '../journal/record.js';
import { count, text } from '../journal/schemas/event-fields.js';
import type { Experience, Remembered } from '../roles/actor/memory/memory.js';
import { Memory } from '../roles/actor/memory/memory.js';

const list = <Shape extends z.ZodRawShape>(shape: Shape): z.ZodType<unknown[]> => z.array(z.looseObject(shape));
const REMEMBERED = z.object({
  episodes: list({ id: count, turn: count, at: z.number(), kind: text, text }),
  causalLinks: list({ event: text }),
  pain: list({}),
  concepts: list({ name: text }),
});

/** All that it takes to bring back the memory of a run's last subject. */
export function foldExperiences(record: RunRecord): Experience[] {
  if (!record.topology)
    throw new SimAgentError(
      `The memory of ${record.folder} is missing: sim-agent ${record.version} did not record it, and today's rules do not reproduce the run. Use that release, or fork the run first.`,
    );
  const events = [...record.conclusions.values()].filter((event) => event.type === 'experience');
  const last = events.reduce((most, { subject }) => Math.max(most, subject), 1);
  const own = events.filter(({ subject }) => subject === last).sort((left, right) => left.at - right.at);
  return [...((last === 1 && record.start.scenario?.memory) || []), ...own.map(({ data }) => data)] as Experience[];
}

/** The memory as the run left it in `memory.json`. Nothing, unless it is a scenario that came to an end. */
export function readStoredMemory({ result }: RunRecord): Memory | undefined {
  const stored = jsonOrText(result?.files?.[MEMORY_FILE] ?? '');
  if (!REMEMBERED.safeParse(stored).success) return undefined;
  return Memory.restore(stored as Remembered, result?.scenario?.memory.associations ?? 0);
}

export function foldMemory(record: RunRecord): Memory {
  const stored = readStoredMemory(record);
  if (stored) return stored;
  const memory = new Memory();
  const experiences = foldExperiences(record);
  try {
    for (const experience of experiences) memory.add(experience);
  } catch {
    throw damageError(nameJournal(record), 'it holds an experience that no run could have had');
  }
  return memory;
}
