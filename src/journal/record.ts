import { dirname, join } from 'node:path';
import type { EffectEvent, EndEvent, Event, OutcomeEvent, StartEvent, StepEvent, UnusedEvent } from './events.js';
import type { Tail } from './format.js';
import { conclusionId, isConclusion, isStep } from './hashing.js';
import type { Conclusion, RecordedResult, RecordedTopology } from './schemas/conclusions.js';
import type { EnvironmentEvent } from './schemas/environment-event.js';
import type { JournalSource } from './source.js';
import { Spending } from './spending.js';

/** A run's journal, arranged for looking things up. Prompts stay on disk: see `Requests`. */
export class RunRecord {
  readonly steps: StepEvent[] = [];
  readonly effects = new Map<string, EffectEvent>();
  /** The steps, and the latest event of each effect where its first one stood. */
  readonly history: (StepEvent | EffectEvent)[] = [];
  /** By `conclusionId`. */
  readonly conclusions = new Map<string, Conclusion>();
  /** What was paid for without a reply, by the key of the call. */
  readonly unused = new Map<string, UnusedEvent['usage'][]>();
  /** The labels of the calls that may have changed something outside. */
  readonly changes: string[] = [];
  /** Those from before it started over. */
  readonly earlierOutcomes: OutcomeEvent[] = [];
  readonly spending = new Spending();
  readonly warnings = new Set<string>();
  /** The run-wide limits that stand above the plan's own. */
  readonly raisedLimits: Record<string, number> = {};
  /** The digest of each model that has one, by its model string. */
  readonly digests = new Map<string, string>();
  /** The release that wrote to it last. */
  version = '';
  /** Absent if that release recorded no conclusions. */
  topology: RecordedTopology | undefined;
  /** These are absent if the run was killed or is still going. */
  end: EndEvent | undefined;
  result: RecordedResult | undefined;
  /** What its agents left in their environment. */
  aftermath: EnvironmentEvent | undefined;
  wasResumed = false;
  /** The hashes of the files in its messages. */
  readonly sentFiles = new Set<string>();
  tail: Tail = { seq: 0, hash: '', bytes: 0, endsInNewline: true };
  private readonly places = new Map<string, number>();
  private readonly failed: string[] = [];

  constructor(
    readonly source: JournalSource,
    readonly start: StartEvent,
  ) {}

  get folder(): string {
    return this.source.address;
  }

  add(event: Event): void {
    if (isScorers(event)) return;
    this.spending.addEvent(event);
    if (isStep(event)) this.addStep(event);
    else if (isConclusion(event)) this.conclusions.set(conclusionId(event), event);
    else if (event.type === 'outcome' || event.type === 'failure') this.addEffect(event);
    else if (event.type === 'unused') this.unused.set(event.key, [...(this.unused.get(event.key) ?? []), event.usage]);
    else if (event.type === 'model') this.digests.set(event.model, event.digest);
    else if (event.type === 'message') for (const { $file } of event.parts ?? []) this.sentFiles.add($file);
    else if (event.type === 'environment') this.aftermath = event;
    else if (event.type === 'change') this.changes.push(event.label);
    else if (event.type === 'warning') this.warnings.add(event.text);
    else if (event.type === 'end') [this.end, this.result] = [event, event.result];
    else if (event.type === 'start' || event.type === 'resume') {
      if (event.type === 'resume' && event.startsOver) this.startOver();
      // A resume takes back the end, and the failures that led to it.
      [this.end, this.result, this.wasResumed] = [undefined, undefined, event.type === 'resume'];
      for (const key of this.failed.splice(0)) if (this.effects.get(key)?.type === 'failure') this.effects.delete(key);
      Object.assign(this.raisedLimits, event.raisedLimits);
      [this.version, this.topology] = [event.version ?? this.start.version, event.topology];
    }
  }

  /** Forgets the run's course, and keeps what was paid for it. */
  startOver(): void {
    for (const event of this.effects.values()) if (event.type === 'outcome') this.earlierOutcomes.push(event);
    for (const list of [this.steps, this.history, this.changes, this.failed]) list.length = 0;
    for (const map of [this.effects, this.conclusions, this.places]) map.clear();
    this.aftermath = undefined;
    this.spending.startOver();
  }

  private addStep(step: StepEvent): void {
    this.steps.push(step);
    this.history.push(step);
  }

  private addEffect(event: EffectEvent): void {
    const place = this.places.get(event.key) ?? this.history.length;
    this.places.set(event.key, place);
    this.history[place] = event;
    this.effects.set(event.key, event);
    if (event.type === 'failure') this.failed.push(event.key);
    // Earlier formats do not say which tools only read.
    if (this.start.format < 3 && event.kind === 'mcp' && event.request.tool) this.changes.push(event.label ?? '');
  }
}

/** In a fork of a trial, the scorers' effects follow the run's, and are no part of it. */
export function isScorers(event: Event): boolean {
  return 'trial' in event && event.trial !== undefined;
}

/** For a message: the file, and for a trial in a store its path too. */
export function nameJournal({ source: { address, file } }: RunRecord): string {
  return dirname(file) === join(address) ? file : `${file} (the trial ${address})`;
}
