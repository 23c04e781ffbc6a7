import { setImmediate } from 'node:timers/promises';
import { describeDifference, findDifference } from '../../base/difference.js';
import { DivergenceError, JournalError } from '../../base/errors.js';
import { Stop } from '../../base/stop.js';
import type { EffectEvent, EndEvent, OutcomeEvent, StepEvent } from '../../journal/events.js';
import { conclusionId } from '../../journal/hashing.js';
import { Key } from '../../journal/key.js';
import type { RunRecord } from '../../journal/record.js';
import type { Conclusion } from '../../journal/schemas/conclusions.js';
import { UNFINISHED } from '../../records/runs/result.js';
import type { Effect } from '../effect.js';
import { checkReading, differentRequest, divergence } from './divergence.js';
import { RecordedRun } from './recorded-run.js';

/** Serves every effect from the record. Whatever the record lacks, or has too much of, is a divergence. */
export class Replaying extends RecordedRun {
  /** What the run has concluded, and the record lacks. */
  readonly derived: Conclusion[] = [];
  private readonly used = new Set<string>();

  constructor(
    record: RunRecord,
    /** The plan is another one, so its hooks run afresh. */
    private readonly runsHooks: boolean,
  ) {
    super(record);
  }

  recall(key: Key, requestHash: string, effect: Effect): EffectEvent | Promise<EffectEvent> | undefined {
    if (this.runsHooks && effect.kind === 'hook') return undefined;
    const recorded = this.record.effects.get(key.text);
    // A stop waits for the branches beside it, since the record may have their replies.
    if (!recorded)
      return setImmediate().then(() =>
        Promise.reject(this.endOfRecord(key, `the journal has no record of ${key.text}.`)),
      );
    if (recorded.requestHash !== requestHash) throw differentRequest(this.record.source, recorded, effect);
    if (recorded.type === 'outcome') checkReading(recorded, effect);
    this.used.add(key.text);
    return recorded.type === 'failure' ? setImmediate(recorded) : recorded;
  }

  override nested(key: string): OutcomeEvent {
    this.used.add(key);
    return super.nested(key);
  }

  override holds(step: StepEvent): boolean {
    if (super.holds(step)) return true;
    throw this.endOfRecord(
      Key.of(step.agent, step.activation),
      'the run goes on, but the journal has no further step.',
    );
  }

  override holdsConclusion(conclusion: Conclusion): boolean {
    const id = conclusionId(conclusion);
    const recorded = this.record.conclusions.get(id);
    // What was recovered from the files of an earlier release is compared as a part of the result.
    if (!recorded || !this.record.topology) this.derived.push(conclusion);
    else if (!this.runsHooks) {
      const difference = findDifference(conclusion, recorded);
      if (difference)
        throw new DivergenceError(
          `The run diverges from its journal in what it concludes at ${id}: ${describeDifference(difference, 'now', 'recorded')}.`,
        );
    }
    return true;
  }

  /** Whether the run asked for every outcome, but for those that a hook or a program would ask for. */
  get hasUsedAll(): boolean {
    return [...this.record.effects.values()].every(
      ({ type, key }) => type === 'failure' || this.used.has(key) || Key.parse(key).isAsked,
    );
  }

  /** Throws unless the run used the whole record, and ended as it says. */
  checkEnd({ status, reason, error, digest }: Pick<EndEvent, 'status' | 'reason' | 'error' | 'digest'>): void {
    const { end, steps } = this.record;
    if (reason === 'internal_error' && end?.reason !== reason) {
      throw new JournalError(
        `${this.record.folder} holds a value that no run could have written. Restore it from an intact copy. If it is intact, ${error}`,
      );
    }
    const ended = `the run is ${status}${error ? ` (${error})` : ''}`;
    const step = steps[this.stepsTaken];
    if (step) throw divergence(Key.of(step.agent, step.activation), `${ended}, but the journal has more steps.`);
    const leftover = this.leftover();
    if (leftover)
      throw divergence(
        Key.parse(leftover),
        `the record of ${leftover} is left over, since the run never asked for it.`,
      );
    if (end && (end.status !== status || end.reason !== reason)) {
      throw new DivergenceError(
        `The run diverges from its journal at the end: ${ended}, but the journal says ${end.reason ?? end.status}.`,
      );
    }
    if (end && !this.runsHooks && end.digest !== digest) {
      throw new DivergenceError(
        `The run diverges from its journal at the end: its digest is ${digest}, but the journal says ${end.digest}.`,
      );
    }
  }

  /** A run that was stopped from outside stops where its record does. */
  private endOfRecord(key: Key, what: string): Error {
    const { status, reason, error } = this.record.end ?? UNFINISHED;
    const mayEndHere = this.stepsTaken === this.record.steps.length && (status === 'interrupted' || !this.runsHooks);
    return mayEndHere && status !== 'completed'
      ? Stop.recorded(status, reason ?? status, error ?? '')
      : divergence(key, what);
  }

  private leftover(): string | undefined {
    const { effects, steps, end } = this.record;
    if (this.used.size === effects.size) return undefined;
    const last = steps.findLast(({ type }) => type !== 'action');
    const inFlight =
      end?.status !== 'completed' && last?.type === 'activation' ? Key.of(last.agent, last.activation) : undefined;
    const nested = new Set([...effects.values()].flatMap((effect) => effect.nested ?? []));
    // A hook that was cut short may not ask for the same things when a resume runs it again.
    const isAbandoned = (key: string): boolean => Key.parse(key).isAsked && !nested.has(key);
    for (const { type, kind, key } of effects.values()) {
      if (this.used.has(key) || type === 'failure' || (this.runsHooks && kind === 'hook')) continue;
      if (!isAbandoned(key) && Key.parse(key).owner.text !== inFlight?.text) return key;
    }
    return undefined;
  }
}
