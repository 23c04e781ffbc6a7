import { setTimeout } from 'node:timers/promises';

const MOST_SCOUTS = 3;

/** What became of the calls that a waiting call relied on. */
type Finding = 'open' | 'failed';

const byServer = new WeakMap<object, Scouts>();

/** `server` is anything that stands for one model on one host, like its pacer. */
export function findScouts(server: object): Scouts {
  const scouts = byServer.get(server) ?? new Scouts();
  byServer.set(server, scouts);
  return scouts;
}

/** When many calls are paid for and fail, only a few try again at first. The others wait to see what comes of that. */
class Scouts {
  private readonly scouts = new Set<object>();
  private readonly waiting = new Set<(finding: Finding) => void>();

  /** Whether a call may try again. It may after `mostMs` too, since a scout may be kept waiting itself. */
  async mayRetry(call: object, mostMs: number, signal: AbortSignal): Promise<boolean> {
    if (this.scouts.size < MOST_SCOUTS) this.scouts.add(call);
    if (this.scouts.has(call)) return true;
    const settled = new AbortController();
    let tell = (_: Finding): void => {};
    const found = new Promise<Finding>((resolve) => {
      tell = resolve;
    });
    this.waiting.add(tell);
    try {
      const late = setTimeout(mostMs, undefined, { signal: AbortSignal.any([signal, settled.signal]) });
      return (await Promise.race([found, late])) !== 'failed';
    } finally {
      this.waiting.delete(tell);
      settled.abort();
    }
  }

  /** Lets all that wait try again. Any call's reply does so, since it shows that the model can answer. */
  release(): void {
    if (this.scouts.size === 0) return;
    this.scouts.clear();
    this.tell('open');
  }

  /** A call has ended with no reply. If the model has failed every scout, those that wait would fare no better. */
  leave(call: object, hasModelFailed: boolean): void {
    if (!this.scouts.has(call)) return;
    if (!hasModelFailed) this.release();
    else if (this.scouts.delete(call) && this.scouts.size === 0) this.tell('failed');
  }

  private tell(finding: Finding): void {
    for (const tell of this.waiting) tell(finding);
  }
}
