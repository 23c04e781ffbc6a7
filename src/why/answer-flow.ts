// How answers went from agent to agent in one trial, from its steps alone.

import type { Json } from '../base/json.js';
import { BUDGET_TAINT } from '../effects/effects.js';
import type { RunRecord } from '../journal/record.js';
import { findOutputEvent, readDrafts, resolveStored } from '../records/runs/outputs.js';

/** A gate's word on an answer. One that it has rejected too often goes on all the same. */
type GateVerdict = { gate: string; isPassed: boolean; isSentBack: boolean };

/** What one activation made. */
export interface Answer {
  agent: string;
  role: string;
  hash: string;
  output: Json;
  /** What it wrote on the way. */
  drafts: Json[];
  /** The answers that its agent had been sent, and its own last one. */
  sources: Answer[];
  verdicts: GateVerdict[];
}

export const GATE_ROLES = ['critic', 'chief'];

/** In the order in which they were made. */
export function traceAnswers(record: RunRecord): Answer[] {
  const roles = new Map(record.topology?.agents.map(({ name, role }) => [name, role]));
  const answers: Answer[] = [];
  /** For each agent, the latest answer from each author. */
  const inboxes = new Map<string, Map<string, Answer>>();
  const deliver = (to: string, answer: Answer): void =>
    void inboxes.set(to, (inboxes.get(to) ?? new Map()).set(answer.agent, answer));
  for (const step of record.steps) {
    if (step.type !== 'route') continue;
    const { agent, activation, packets, verdict, route, to } = step;
    const role = roles.get(agent) ?? '';
    const event = findOutputEvent(record, `${agent}/${activation}`);
    if (event?.output && packets[0]?.author === agent) {
      const sources = [...(inboxes.get(agent)?.values() ?? [])];
      const made = { output: resolveStored(record, event.output), drafts: readDrafts(record, event) };
      answers.push({ agent, role, hash: packets[0].outputHash, ...made, sources, verdicts: [] });
      deliver(agent, answers.at(-1) as Answer);
    }
    for (const { author, outputHash, taints } of packets) {
      const answer = answers.findLast((each) => each.agent === author && each.hash === outputHash);
      if (!answer) continue;
      // With the budget spent, a gate lets pass what it has not seen.
      const isUnseen = taints.some((taint) => taint.agent === agent && taint.reason === BUDGET_TAINT);
      if (GATE_ROLES.includes(role) && !isUnseen)
        answer.verdicts.push({ gate: agent, isPassed: verdict !== 'fail', isSentBack: route === 'on-fail' });
      for (const target of to) deliver(target, answer);
    }
  }
  return answers;
}

/** An answer and all that it may build on, in the order of `answers`. */
export function listLineage(answers: Answer[], last: Answer): Answer[] {
  const found = new Set([last]);
  for (const answer of found) for (const source of answer.sources) found.add(source);
  return answers.filter((answer) => found.has(answer));
}
