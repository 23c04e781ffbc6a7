import type { Sweep } from '../sweep/sweep.js';
import type { Connection } from './connection.js';
import { workersOn } from './roster.js';
import type { SharedSweep, TrialEnd } from './shared-sweep.js';

const REPEAT_AFTER_MS = 60_000;
/** Workers that are started together with the sweep get this long. */
const GRACE_MS = 1000;

/** The journal keeps each model's digest, so that a resume can hold workers to it. */
export async function noteModels(shared: SharedSweep, { services }: Pick<Sweep, 'services'>): Promise<void> {
  for (const [model, identity] of await shared.identities()) services.knownModels?.learn(model, identity);
}

/** Keeps a coordinator's user, and its journal, told of what the workers are doing. */
export class WorkerWatch {
  /** How many trials the workers can run at once. */
  slots = 0;
  /** The workers whose last trial met a fault that every trial would. */
  private readonly stuck = new Set<string>();
  private readonly began = performance.now();
  private readonly saidAt = new Map<string, number>();

  constructor(
    private readonly connection: Connection,
    private readonly shared: SharedSweep,
    private readonly sweep: Sweep,
  ) {}

  async look(): Promise<void> {
    const [workers, refusals] = await Promise.all([
      workersOn(this.connection.redis),
      this.shared.refusals(),
      noteModels(this.shared, this.sweep),
    ]);
    this.slots = workers.reduce((sum, { jobs }) => sum + jobs, 0);
    for (const [worker, why] of Object.entries(refusals))
      this.say(`The worker ${worker} refuses this sweep's trials: ${why}`);
    if (workers.length > 0 || performance.now() - this.began < GRACE_MS) return;
    this.say(
      `There is no worker, so the sweep waits. In a copy of the study, run "sim-agent worker --queue ${this.connection.url}".`,
    );
  }

  noteEnd({ worker, isFatal }: TrialEnd): void {
    if (isFatal) this.stuck.add(worker);
    else this.stuck.delete(worker);
  }

  /** A wrong key may be one worker's alone, so it stops the sweep only if no other can go on. */
  async areAllStuck(): Promise<boolean> {
    const workers = await workersOn(this.connection.redis);
    return workers.length > 0 && workers.every(({ name }) => this.stuck.has(name));
  }

  private say(text: string): void {
    if (performance.now() - (this.saidAt.get(text) ?? -REPEAT_AFTER_MS) < REPEAT_AFTER_MS) return;
    this.saidAt.set(text, performance.now());
    this.connection.notice(text);
  }
}
