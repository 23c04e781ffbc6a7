import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { sandboxChoice } from '../../api/sandbox.js';
import { messageOf, SimAgentError, Stop } from '../../base/errors.js';
import { tidy } from '../../base/json.js';
import type { OutcomeEvent } from '../../journal/events.js';
import { EVENTS_FILE, isCall } from '../../journal/format.js';
import { wholeLinesFrom } from '../../journal/lines.js';
import type { RunResult } from '../../runner/result.js';
import type { Relay } from '../../runner/setup.js';
import { trialIn } from '../live-trials.js';
import type { Accepted } from './acceptance.js';
import type { TrialJob } from './order.js';
import type { SharedSweep, TrialEnd } from './shared-sweep.js';

const RESEND_MS = 1000;

/** What an attempt needs of its worker. */
export interface Host {
  name: string;
  notice(text: string): void;
  stopping: AbortSignal;
  /** Whether the trial should be put aside now. */
  needsSlot(hasCalled: boolean): Promise<boolean>;
}

/** One worker's go at one trial, in a folder of its own. Redis has each outcome before the run uses it. */
export class Attempt implements Relay {
  private readonly file: string;
  private sent = 0;
  private costUsd = 0;
  private hasCalled = false;

  constructor(
    private readonly shared: SharedSweep,
    private readonly job: TrialJob,
    private readonly number: number,
    private readonly folder: string,
    private readonly host: Host,
  ) {
    this.file = join(folder, EVENTS_FILE);
  }

  /** Gives nothing if the trial is no longer this attempt's. */
  async run({ order, study, surroundings }: Accepted): Promise<RunResult | undefined> {
    const { trial, variant, input, seed, oracle, scenario, transcripts } = this.job;
    const compiled = study.variants[variant]?.compiled;
    if (!compiled) throw new SimAgentError(`Its study has no variant number ${variant}.`);
    const claimed = await this.shared.claim(trial, this.number);
    if (!claimed) return undefined;
    [this.sent, this.costUsd] = [claimed.journal.length, claimed.costUsd];
    writeFileSync(this.file, claimed.journal);
    const given = {
      format: order.format,
      input,
      seed,
      oracle,
      scenario,
      transcripts,
      place: order.places[variant],
      ...sandboxChoice({}, order),
    };
    const result = await trialIn(this.folder, compiled, given)({ ...surroundings, relay: this });
    const { status, reason } = result;
    return (await this.send(status === 'interrupted' ? undefined : { worker: this.host.name, status, reason }))
      ? result
      : undefined;
  }

  async before(kind: string): Promise<void> {
    const [{ isOpen, attempt, cap, heldUsd }, isNeeded] = await Promise.all([
      this.shared.standing(this.job.trial),
      this.host.needsSlot(this.hasCalled),
    ]);
    if (!isOpen || attempt !== this.number || isNeeded) throw putAside();
    if (isCall(kind)) cap.admit(heldUsd);
  }

  async after({ usage }: Pick<OutcomeEvent, 'usage'>): Promise<void> {
    this.costUsd = tidy(this.costUsd + (usage?.costUsd ?? 0));
    this.hasCalled = true;
    if (!(await this.send())) throw putAside();
  }

  /** A reply is paid for, so this keeps trying for as long as Redis refuses it. Gives false if the attempt is shut out. */
  private async send(end?: TrialEnd): Promise<boolean> {
    for (let tries = 0; ; tries++) {
      const bytes = wholeLinesFrom(this.file, this.sent);
      const expected = this.sent + bytes.length;
      try {
        const length = await this.shared.append(this.job.trial, this.number, this.sent, bytes, this.costUsd, end);
        if (length === null) return false;
        this.sent = length;
        if (length === expected) return true;
      } catch (error) {
        if (this.host.stopping.aborted) throw error;
        if (tries === 0) this.host.notice(`Redis refuses a reply (${messageOf(error)}). Trying until it has room.`);
        await sleep(RESEND_MS);
      }
    }
  }
}

function putAside(): Stop {
  return new Stop('interrupted', 'put_aside', 'The worker put this trial aside.');
}
