import { readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, SimAgentError } from '../base/errors.js';
import { Stop } from '../base/stop.js';
import type { Compiled } from '../compiler/compiled.js';
import type { Spent } from '../effects/performed.js';
import type { Claim, Relay, Release, RunServices } from '../effects/services.js';
import { makeParentStores, makeRelatedStores } from '../effects/stores/parent-store.js';
import { FileStore } from '../journal/files/file-store.js';
import { EVENTS_FILE } from '../journal/format.js';
import { wholeLinesFrom } from '../journal/lines.js';
import { folderSource } from '../journal/source.js';
import { Spending } from '../journal/spending.js';
import { compileForWorker } from '../optimize/rejection.js';
import { readRun } from '../records/runs/read-run.js';
import type { RunResult } from '../records/runs/result.js';
import { foldPastResult } from '../records/runs/result.js';
import { withJournal } from '../runs/life-cycle.js';
import { hasLostState, hasOwnEnd } from '../runs/lost-state.js';
import { sandboxChoice } from '../runs/needs.js';
import { prepareResume } from '../runs/resume.js';
import { runInFolder } from '../runs/start.js';
import { makeEnvironmentScoring } from '../sweep/engine/environment-scoring.js';
import { capReached } from '../sweep/engine/sweep-budget.js';
import type { AcceptedSweep } from './acceptance.js';
import type { TrialJob } from './manifest.js';
import type { CapStanding } from './shared-cap.js';
import type { SharedSweep, TrialEnd } from './shared-sweep.js';

const RESEND_MS = 1000;

/** What an attempt needs of its worker. */
interface WorkerHost {
  name: string;
  notice(text: string): void;
  stopping: AbortSignal;
  /** Whether the trial should be put aside now. */
  needsSlot(hasCalled: boolean): Promise<boolean>;
}

/** One worker's go at one trial, in a folder of its own. Redis has each outcome before the run uses it. */
export class Attempt implements Relay {
  private sent = 0;
  /** What the trial has paid so far, which Redis counts against the sweep's cap. */
  private readonly spending = new Spending();
  private hasCalled = false;
  /** The paths of the files in its folder that Redis has. */
  private sharedFiles = new Set<string>();

  constructor(
    private readonly shared: SharedSweep,
    private readonly job: TrialJob,
    private readonly number: number,
    private readonly folder: string,
    private readonly host: WorkerHost,
  ) {}

  /** Gives nothing if the trial is no longer this attempt's. */
  async run({ manifest, study, services }: AcceptedSweep): Promise<RunResult | undefined> {
    const { trial, variant, input, seed, oracle, scenario, transcripts, retries, inherited, shares, edit, scored } =
      this.job;
    if (!study.variants[variant]) throw new SimAgentError(`Its study has no variant number ${variant}.`);
    const compiled = edit ? compileForWorker(study, edit) : study.variants[variant].compiled;
    const claimed = await this.shared.claim(trial, this.number);
    if (!claimed) return undefined;
    if (!(await this.fetchFiles())) return undefined;
    this.sent = claimed.journal.length;
    this.spending.addPaid({ paidUsd: claimed.costUsd });
    const given = {
      input,
      seed,
      oracle,
      scenario,
      transcripts,
      place: manifest.places[variant],
      ...sandboxChoice({}, manifest),
    };
    let isFatal = false;
    const onFatal = (): void => {
      isFatal = true;
    };
    const group = shares ? [this.shared.openReplies(seed).openStore(trial, () => this.look())] : [];
    const own: RunServices = {
      ...services,
      retries,
      scoring: scored && makeEnvironmentScoring(study.scorers, () => scored),
      stores: [
        ...makeParentStores(inherited),
        ...(services.stores ?? []),
        ...group,
        ...makeRelatedStores(this.job.related),
      ],
      signal: this.host.stopping,
      sweep: { ...services.sweep, relay: this, onFatal },
    };
    const result = await (this.sent > 0
      ? this.resume(claimed.journal, compiled, own)
      : runInFolder(compiled, this.folder, given, own));
    const { status, reason } = result;
    return (await this.send(status === 'interrupted' ? undefined : { worker: this.host.name, status, reason, isFatal }))
      ? result
      : undefined;
  }

  async before(): Promise<void> {
    await this.look();
  }

  async reserve(claim: Claim): Promise<Release> {
    const release = await this.shared.cap
      .reserve(claim, () => this.look())
      .catch((error: unknown) => {
        // Redis is full, say. The coordinator reports that.
        throw error instanceof Stop ? error : putAside();
      });
    if (!release) throw capReached((await this.look()).maxUsd);
    return release;
  }

  async after(usage: Spent | undefined): Promise<void> {
    if (usage) this.spending.addPaid({ paidUsd: usage.costUsd, marginUsd: usage.marginUsd });
    this.hasCalled = true;
    if (!(await this.send())) throw putAside();
  }

  /** Throws if the trial is no longer this attempt's to go on with. */
  private async look(): Promise<CapStanding> {
    const [{ isOpen, attempt, maxUsd }, isNeeded] = await Promise.all([
      this.shared.standing(this.job.trial),
      this.host.needsSlot(this.hasCalled),
    ]);
    if (!isOpen || attempt !== this.number || isNeeded) throw putAside();
    return { maxUsd };
  }

  private get files(): FileStore {
    return new FileStore([this.folder]);
  }

  /** Gives false if the coordinator has taken them back. */
  private async fetchFiles(): Promise<boolean> {
    const { files = [], trial } = this.job;
    const [isWhole] = await Promise.all([
      this.shared.files.fetch(files, this.files),
      this.shared.files.takeMade(trial, this.files),
    ]);
    this.sharedFiles = new Set(this.files.listPaths());
    return isWhole;
  }

  /** They go before the events that name them. */
  private async sendFiles(): Promise<void> {
    for (const path of this.files.listPaths().filter((each) => !this.sharedFiles.has(each))) {
      await this.shared.files.addMade(this.job.trial, basename(path), readFileSync(path));
      this.sharedFiles.add(path);
    }
  }

  private resume(journal: Buffer, { plan }: Compiled, services: RunServices): Promise<RunResult> {
    writeFileSync(join(this.folder, EVENTS_FILE), journal);
    return withJournal(this.folder, 'existing', async () => {
      const record = readRun(folderSource(this.folder));
      return hasOwnEnd(record)
        ? { result: foldPastResult(record) }
        : prepareResume(record, plan, { services, startsOver: hasLostState(record) });
    });
  }

  /** A reply is paid for, so this keeps trying for as long as Redis refuses it. Gives false if the attempt is shut out. */
  private async send(end?: TrialEnd): Promise<boolean> {
    for (let tries = 0; ; tries++) {
      const bytes = wholeLinesFrom(join(this.folder, EVENTS_FILE), this.sent);
      const expected = this.sent + bytes.length;
      try {
        await this.sendFiles();
        const costUsd = this.spending.mostPaidUsd;
        const length = await this.shared.append(this.job.trial, this.number, this.sent, bytes, costUsd, end);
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
  return new Stop('put_aside', 'The worker put this trial aside.');
}
