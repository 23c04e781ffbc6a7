import { SimAgentError } from '../base/errors.js';
import { findExcerpt, makeSearchPattern } from '../base/search-pattern.js';
import { findGiven } from '../journal/trial-scores.js';
import { CallFold, type SourcedCall } from '../records/runs/calls.js';
import { readSweep } from '../records/sweeps/read-sweep.js';
import type { SweepRecord } from '../records/sweeps/sweep-record.js';
import {
  listReportedTrials,
  nameTrial,
  type ReportedTrial,
  readReportedTrial,
  type TrialName,
} from '../records/tables/reported-trials.js';
import type { Reply } from '../replies/reply.js';

/** One message, reply or reason that has the text, however often. */
export type FindHit = TrialName & {
  /** For a reason, its scorer. */
  agent: string;
  /** A reason has none. */
  key: string | null;
  place: 'prompt' | 'reply' | 'reason';
  /** A person wrote this reply in the model's place. */
  written: boolean;
  excerpt: string;
};

/** The hits in each place, and how many trials have any. */
type AgentHits = { agent: string; prompts: number; replies: number; reasons: number; trials: number };

export type FindReport = {
  journal: string;
  text: string;
  /** How many hits there are. `hits` has the first 10,000. */
  total: number;
  /** Each with the trials that were searched, and those that have a hit. */
  variants: { name: string; searched: number; trials: number; agents: AgentHits[] }[];
  hits: FindHit[];
};

type Passage = Pick<FindHit, 'agent' | 'key' | 'place' | 'written'> & { text: string };

const MOST_HITS = 10_000;
const COUNTS = { prompt: 'prompts', reply: 'replies', reason: 'reasons' } as const;

export function findText(folder: string, text: string): FindReport {
  const pattern = makePattern(text);
  const record = readSweep(folder);
  const variants = new Map<number, FindReport['variants'][number]>();
  const hits: FindHit[] = [];
  let total = 0;
  for (const trial of listReportedTrials(record)) {
    const name = nameTrial(record, trial);
    const variant = variants.get(trial.variant) ?? { name: name.variant, searched: 0, trials: 0, agents: [] };
    variants.set(trial.variant, variant);
    const found = new Set<AgentHits>();
    for (const { text: whole, ...passage } of listPassages(record, trial)) {
      const excerpt = findExcerpt(whole, pattern);
      if (excerpt === undefined) continue;
      const counts = takeCounts(variant.agents, passage.agent);
      counts[COUNTS[passage.place]] += 1;
      found.add(counts);
      if (++total <= MOST_HITS) hits.push({ ...name, ...passage, excerpt });
    }
    for (const counts of found) counts.trials += 1;
    variant.searched += 1;
    variant.trials += Number(found.size > 0);
  }
  const inOrder = record.start.variants.flatMap((_, place) => variants.get(place) ?? []);
  return { journal: folder, text, total, variants: inOrder, hits };
}

function takeCounts(agents: AgentHits[], agent: string): AgentHits {
  const known = agents.find((each) => each.agent === agent);
  const counts = known ?? { agent, prompts: 0, replies: 0, reasons: 0, trials: 0 };
  if (!known) agents.push(counts);
  return counts;
}

function makePattern(text: string): RegExp {
  if (typeof text !== 'string' || text.trim() === '')
    throw new SimAgentError('There is no text to find. Give some, such as "give up".');
  return makeSearchPattern(text);
}

function* listPassages(record: SweepRecord, trial: ReportedTrial): Generator<Passage> {
  const fold = new CallFold();
  yield* listCallPassages(fold.listAll(readReportedTrial(record, trial, fold)));
  for (const [at, { name }] of record.start.scorers.entries()) {
    const score = findGiven(trial.event, at);
    // A rubric's own reason repeats those of its criteria.
    for (const { reason } of score?.criteria ?? (score ? [score] : []))
      if (reason !== undefined) yield { agent: name, key: null, place: 'reason', written: false, text: reason };
  }
}

/** Each reply counts. A message counts only when it is new to its agent. */
function* listCallPassages(calls: SourcedCall[]): Generator<Passage> {
  const known = new Set<string>();
  const tools = new Set(calls.flatMap(({ call }) => (call.kind === 'tool' ? call.key : [])));
  for (const { call, messages, event } of calls) {
    const { agent, key, kind, prompt, reply, thinking, written } = call;
    // The model's reply has a tool's arguments, and the tool's has what its commands printed.
    if (kind === 'command' && tools.has(/^.*\/tool\.\d+(?=\/)/.exec(key)?.[0] ?? '')) continue;
    const sent = kind === 'model' || kind === 'tool' ? messages : [{ role: 'user', content: prompt }];
    for (const { role, content } of sent) {
      const id = `${agent} ${role} ${content}`;
      if (!known.has(id)) yield { agent, key, place: 'prompt', written: false, text: content };
      known.add(id);
    }
    const said = kind === 'model' && event?.type === 'outcome' ? (event.value as Reply) : undefined;
    known.add(`${agent} ${kind === 'tool' ? 'tool' : 'assistant'} ${said?.text ?? reply}`);
    yield { agent, key, place: 'reply', written, text: [thinking, reply, said?.refusal].filter(Boolean).join('\n') };
  }
}
