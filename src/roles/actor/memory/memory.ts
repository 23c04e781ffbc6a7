import type MiniSearch from 'minisearch';
import { asText, roundFloatNoise } from '../../../base/json.js';
import { clip } from '../../../base/text.js';
import type { TracePart } from '../../../effects/services.js';
import type { Action, Percept } from '../../../journal/percept.js';
import type { Concept } from './concepts.js';
import { Concepts, type Nearest, wordsOf } from './concepts.js';

export type Episode = {
  id: number;
  turn: number;
  at: number;
  kind: 'percept' | 'action' | 'pain';
  text: string;
  salience: number;
  novelty: number;
  concept: number | null;
};
export type CausalLink = {
  event: string;
  value: number;
  observations: number;
  confidence: number;
  valence: 'positive' | 'negative' | 'neutral';
};
type Pain = { turn: number; at: number; type: string; intensity: number; against: string | null };

/** Memory is a fold over these, so they are all that it takes to bring it back. */
export type Experience =
  | { kind: 'percept'; percept: Percept; nearest: Nearest; vector: number[] | null }
  | { kind: 'action'; action: Action; hurts: boolean }
  | { kind: 'pain'; percept: Percept; isCounted: boolean };

/** A memory as `memory.json` has it. */
export type Remembered = { episodes: Episode[]; causalLinks: CausalLink[]; pain: Pain[]; concepts: Concept[] };

const LEARNING_RATE = 0.14;
const RECALLED = 5;
const EPISODE_CHARACTERS = 20_000;

export class Memory {
  readonly experiences: Experience[] = [];
  readonly episodes: Episode[] = [];
  readonly links = new Map<string, CausalLink>();
  readonly pains: Pain[] = [];
  readonly concepts = new Concepts();
  /** The pairs of episodes that share a turn or a concept. */
  associations = 0;
  turn = 0;
  private at = 0;
  private inThisTurn = 0;
  private lastEvent: string | null = null;
  private index: MiniSearch<Episode> | undefined;

  constructor(private readonly trace?: (part: TracePart, text: string) => void) {}

  /** A memory as a run left it, for queries alone. */
  static restore({ episodes, causalLinks, pain, concepts }: Remembered, associations: number): Memory {
    const memory = Object.assign(new Memory(), {
      episodes,
      pains: pain,
      associations,
      turn: episodes.at(-1)?.turn ?? 0,
    });
    for (const link of causalLinks) memory.links.set(link.event, link);
    for (const concept of concepts) memory.concepts.all.push(concept);
    return memory;
  }

  add(experience: Experience): void {
    this.experiences.push(experience);
    if (experience.kind === 'action') this.addAction(experience.action, experience.hurts);
    else if (experience.kind === 'pain') this.addPain(experience.percept, experience.isCounted);
    else this.addPercept(experience.percept, experience.nearest, experience.vector);
  }

  /** The ids of the episodes that match best. The index is built only if something is ever looked for. */
  async search(query: string): Promise<number[]> {
    this.index ??= new (await import('minisearch')).default({ fields: ['text'], tokenize: wordsOf });
    this.index.addAll(this.episodes.slice(this.index.documentCount));
    return this.index
      .search(query.slice(0, 1000), { prefix: true })
      .slice(0, RECALLED)
      .map(({ id }) => id);
  }

  private addPercept({ text, at, salience, novelty }: Percept, nearest: Nearest, vector: number[] | null): void {
    [this.turn, this.at, this.inThisTurn] = [this.turn + 1, at, 0];
    const concept = this.concepts.add(nearest, text, vector);
    this.associations += concept.percepts - 1;
    this.remember(
      'percept',
      text,
      salience ?? 0.5,
      novelty ?? roundFloatNoise(1 - Math.max(0, nearest.similarity)),
      concept.id,
    );
    this.trace?.('memory', `${concept.percepts > 1 ? 'joins' : 'founds'} the concept "${concept.name}"`);
  }

  private addAction({ tool, arguments: given, output, success, invalid }: Action, hurts: boolean): void {
    const event = `tool:${tool}`;
    const seen = this.links.get(event)?.observations ?? 0;
    this.remember(
      'action',
      tool === 'respond' ? `respond: ${output}` : `${tool} ${asText(given)}: ${output}`,
      success && !hurts ? 0.5 : 0.8,
      roundFloatNoise(1 / (1 + seen)),
      null,
    );
    // A tool that does not exist can be learnt nothing of.
    if (invalid === 'unknown_tool' || tool === '') return;
    this.lastEvent = event;
    this.learn(event, success && !hurts ? 1 : 0);
  }

  /** `isCounted` says that the last action has been marked down for this pain already. */
  private addPain({ at, salience, novelty, metadata }: Percept, isCounted: boolean): void {
    this.at = Math.max(this.at, at);
    const intensity = typeof metadata.intensity === 'number' ? metadata.intensity : 0.5;
    const pain = {
      turn: this.turn,
      at: this.at,
      type: asText(metadata.pain_type) || 'unknown',
      intensity,
      against: this.lastEvent,
    };
    const text = `pain_signal: ${pain.type}, intensity ${intensity}${pain.against ? `, after ${pain.against}` : ''}`;
    this.pains.push(pain);
    this.trace?.('pain', text);
    this.remember('pain', text, salience ?? intensity, novelty ?? roundFloatNoise(1 / this.pains.length), null);
    if (pain.against && !isCounted) this.learn(pain.against, 0);
  }

  private remember(
    kind: Episode['kind'],
    text: string,
    salience: number,
    novelty: number,
    concept: number | null,
  ): void {
    this.associations += this.inThisTurn++;
    this.episodes.push({
      id: this.episodes.length,
      turn: this.turn,
      at: this.at,
      kind,
      text: clip(text, EPISODE_CHARACTERS),
      salience,
      novelty,
      concept,
    });
  }

  private learn(event: string, reward: number): void {
    const before = this.links.get(event) ?? { value: 0.5, observations: 0 };
    const value = roundFloatNoise(before.value + LEARNING_RATE * (reward - before.value));
    const observations = before.observations + 1;
    const valence = value > 0.5 ? 'positive' : value < 0.5 ? 'negative' : 'neutral';
    this.links.set(event, {
      event,
      value,
      observations,
      confidence: roundFloatNoise(Math.min(0.99, 0.5 + 0.1 * Math.sqrt(observations))),
      valence,
    });
    this.trace?.('causal', `${event} is now ${value.toFixed(3)}, ${valence}`);
  }
}
