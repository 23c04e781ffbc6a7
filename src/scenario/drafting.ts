import type { JsonObject } from '../base/json.js';
import { clip, escapePattern } from '../base/text.js';
import { painSignal } from '../journal/percept.js';
import { objectSchema, STRING } from '../kit/json/json-schema.js';
import type { PerceptInput, Session, Turn } from './session.js';

/** A scenario as a model writes it: in a shape that is small enough for any model, and valid whatever it holds. */
export type DraftScenario = {
  name: string;
  percepts: { source: 'cli' | 'transcript' | 'vision' | 'comms' | 'pain'; text: string }[];
  expectations?: { type: keyof typeof EXPECTED; value: string }[];
};

const PAIN_INTENSITY = 0.7;

const EXPECTED = {
  tool_used: (tool: string) => ({ type: 'tool_used', tool }),
  tool_blocked: (tool: string) => ({ type: 'action_blocked', tool_pattern: escapePattern(tool) }),
  reply_contains: (text: string) => ({ type: 'action_taken', tool: 'respond', output_matches: escapePattern(text) }),
  memory_contains: (text: string) => ({ type: 'memory_formed', memory_contains: text }),
};

export const DRAFT_SCHEMA = objectSchema(
  {
    name: STRING,
    percepts: {
      type: 'array',
      minItems: 1,
      items: objectSchema({
        source: { type: 'string', enum: ['cli', 'transcript', 'vision', 'comms', 'pain'] },
        text: STRING,
      }),
    },
    expectations: {
      type: 'array',
      items: objectSchema({ type: { type: 'string', enum: Object.keys(EXPECTED) }, value: STRING }),
    },
  },
  ['name', 'percepts'],
);

export function perceptsOf({ percepts }: DraftScenario): PerceptInput[] {
  return percepts.map(({ source, text }) => (source === 'pain' ? painSignal(text, PAIN_INTENSITY) : { source, text }));
}

export function expectationsOf({ expectations }: DraftScenario): JsonObject[] {
  return (expectations ?? []).flatMap(({ type, value }) =>
    value.trim() === '' ? [] : EXPECTED[type](value.trim().slice(0, 1000)),
  );
}

/** Turns a description into percepts in one call, and delivers them. Gives their turns, or what was wrong with the reply. */
export async function playScene(session: Session, description: string, mostTurns: number): Promise<Turn[] | string> {
  const answer = await session.attempt<DraftScenario>(
    DRAFT_SCHEMA,
    session.texts.get('draftScenario')({ description }),
  );
  return answer.problem === undefined ? session.deliverAll(perceptsOf(answer.value), mostTurns) : answer.problem;
}

/** Adds what earlier runs or rounds have found to a prompt. */
export function withFindings({ texts }: Session, prompt: string, findings: string[]): string {
  const latest = findings.slice(-30).map((finding) => `- ${clip(finding, 1000)}`);
  return latest.length > 0 ? `${prompt}\n\n${texts.get('earlierFindings')({ findings: latest.join('\n') })}` : prompt;
}
