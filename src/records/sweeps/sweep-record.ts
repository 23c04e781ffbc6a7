import { join } from 'node:path';
import { SimAgentError } from '../../base/errors.js';
import type { Json } from '../../base/json.js';
import { suggest } from '../../base/text.js';
import type { EndEvent, Event } from '../../journal/events.js';
import type { Tail } from '../../journal/format.js';
import { readSweepStart } from '../../journal/reader.js';
import type {
  CandidateEvent,
  ChoiceEvent,
  MetricEvent,
  ProbeEvent,
  QueueEvent,
  RaceState,
  SweepEvent,
  TrialEvent,
} from '../../journal/schemas/sweep-events.js';
import { type Bill, Spending } from '../../journal/spending.js';
import { scoresAlone } from '../../journal/trial-scores.js';
import { openTrials } from '../../journal/trials/open-trials.js';
import type { TrialStore } from '../../journal/trials/trial-store.js';
import { TrialWriter } from '../../journal/trials/trial-writer.js';
import { findHome } from '../rows/sweep-rows.js';
import { isCurrent } from '../runs/read-run.js';

/** A sweep's own journal, folded. The trials' journals stay in their store. */
export class SweepRecord {
  /** The latest of each, by its number. */
  readonly trials: (TrialEvent | undefined)[] = [];
  /** In an optimisation, by their places among the variants. */
  readonly candidates: (CandidateEvent | undefined)[] = [];
  readonly choices: ChoiceEvent[] = [];
  readonly probes: ProbeEvent[] = [];
  readonly metrics: MetricEvent[] = [];
  /** In a race. */
  readonly drops: RaceState['dropped'] = [];
  /** What its judges and its proposer have used. */
  spending = new Spending();
  readonly warnings = new Set<string>();
  /** The digest of each model that has one. */
  readonly digests = new Map<string, string>();
  /** As the last resume left it. */
  maxCostUsd: number;
  queue: QueueEvent | undefined;
  end: EndEvent | undefined;
  tail: Tail = { seq: 0, hash: '', bytes: 0, endsInNewline: true };
  /** For a trial of an earlier version that has lost its `result.json`: its output in `trials.jsonl`. */
  readTabledOutput: ((trial: number) => Json | undefined) | undefined;

  private trialStore: TrialStore | undefined;

  constructor(
    readonly folder: string,
    readonly start: SweepEvent,
  ) {
    this.maxCostUsd = start.maxCostUsd;
  }

  /** A rescoring has that of its sweep. */
  get store(): TrialStore {
    const home = findHome(this);
    this.trialStore ??= openTrials(home, (home !== this.folder && readSweepStart(home)) || this.start);
    return this.trialStore;
  }

  /** Whether Redis may hold replies that the record lacks. Those of an earlier version cannot be taken back. */
  get isLeftOnQueue(): boolean {
    const { queue, start, end } = this;
    return Boolean(queue?.url) && !queue?.isEmpty && isCurrent(start) && end?.status !== 'completed';
  }

  /** One that later events leave as it is, with the store as it stands now. */
  copy(): SweepRecord {
    const { add: _, trialStore: __, ...folded } = this;
    const copies = Object.entries(folded).map(([name, value]) => [name, Array.isArray(value) ? value.slice() : value]);
    return Object.assign(new SweepRecord(this.folder, this.start), Object.fromEntries(copies), {
      spending: this.spending.carriedOver(),
    });
  }

  /** From here on, `store` has what is written too. */
  openForWriting(): TrialWriter {
    const writer = new TrialWriter(this.folder, this.start);
    this.trialStore = writer;
    return writer;
  }

  readonly add = (event: Event): void => {
    this.spending.addEvent(event);
    if (event.type === 'trial') this.trials[event.trial] = event;
    else if (event.type === 'candidate') this.candidates[event.place] = event;
    else if (event.type === 'choice') this.choices.push(event);
    else if (event.type === 'probe') this.probes.push(event);
    else if (event.type === 'metric') this.metrics.push(event);
    else if (event.type === 'drop') this.drops.push({ variant: event.variant, rows: event.rows, by: event.by });
    else if (event.type === 'end') this.end = event;
    else if (event.type === 'warning') this.warnings.add(event.text);
    else if (event.type === 'queue') this.queue = event;
    else if (event.type === 'model') this.digests.set(event.model, event.digest);
    else if (event.type === 'resume') {
      this.end = undefined;
      this.maxCostUsd = event.raisedLimits.max_cost_usd ?? this.maxCostUsd;
      // A report counts as live only what the process that makes it has sent.
      this.trials.forEach((trial) => {
        if (trial) trial.usage.liveCalls = 0;
      });
    }
  };

  /** That of its own journal and of all its trials. */
  sumSpending(): Spending {
    const total = new Spending();
    total.addUsage(this.spending.toSweepUsage());
    total.addPaid(this.spending);
    this.trials.forEach((trial) => {
      if (!trial) return;
      total.addUsage(trial.usage);
      // A rescoring runs no trial, so it pays only for its judges.
      if (this.start.parent === null) total.addPaid(trial);
    });
    return total;
  }

  /** Before format 3, a sweep's own journal does not say what its trials paid. */
  sumPaid(): Bill | undefined {
    return this.start.format < 3 ? undefined : this.sumSpending().toBill(this.start.format);
  }
}

/** Refuses a record whose trials are not every variant on the same rows. */
export function requireGrid({ folder, start }: SweepRecord): void {
  if (start.why)
    throw new SimAgentError(
      `${folder} holds the reruns of a why, and this takes a sweep. Use "sim-agent report", or name one rerun as its trials.csv does.`,
    );
  if (start.optimize)
    throw new SimAgentError(
      `${folder} is an optimisation, and this takes a sweep. For one of its test rows, run "sim-agent sweep ${join(folder, 'test.sexpr')}".`,
    );
}

/** A scorer's place. The default is the first that scores one output at a time. */
export function findScorer({ folder, start }: SweepRecord, wanted: string | undefined): number {
  const usable = start.scorers.flatMap((scorer) => (scoresAlone(scorer) ? scorer.name : []));
  const name = wanted ?? usable[0];
  if (name === undefined) throw new SimAgentError(`${folder} has no scorer of single outputs. Add one, and fork it.`);
  if (!usable.includes(name))
    throw new SimAgentError(`${folder} has no scorer "${name}" of single outputs.${suggest(name, usable)}`);
  return start.scorers.findIndex((scorer) => scorer.name === name);
}
