import { createHash } from 'node:crypto';
import type { OutcomeEvent, StepEvent } from './events.js';
import { outcomeText, stepText } from './hashing.js';

const BATCH_CHARACTERS = 16 * 1024;

/** One hash over what a run did, in the order in which it did it. What goes in is part of the journal format. */
export class Digest {
  private readonly hash = createHash('sha256');
  private batch = '';

  addStep(step: StepEvent): void {
    this.add(stepText(step));
  }

  addOutcome(outcome: OutcomeEvent): void {
    this.add(outcomeText(outcome));
  }

  /** `failure` is the reason of a run that failed. */
  value(failure?: string): string {
    return this.hash
      .copy()
      .update(failure === undefined ? this.batch : `${this.batch}failed ${failure}\n`)
      .digest('hex');
  }

  private add(line: string): void {
    this.batch += `${line}\n`;
    if (this.batch.length < BATCH_CHARACTERS) return;
    this.hash.update(this.batch);
    this.batch = '';
  }
}
