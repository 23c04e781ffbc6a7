// Without cgroups nothing limits the memory of many processes together, so they are watched.

import { readFileSync } from 'node:fs';
import { listNames } from '../changes.js';
import { type Holder, ROOT } from './holder.js';

const WATCH_MS = 100;

/** The names of the agents' processes, but for the first, which is ours. */
export function listAgentsProcesses(holder: Holder): string[] {
  const proc = holder.reach(`${ROOT}/proc`);
  return listPids(proc)
    .map((pid) => /^\d+ \((.*)\) [^Z]/s.exec(readIfThere(`${proc}/${pid}/stat`))?.[1])
    .filter((name) => name !== undefined);
}

/** Kills the largest process while all together are past the limit, as the kernel would in a container. */
export class MemoryWatch {
  kills = 0;
  private readonly timer: NodeJS.Timeout;
  private isKilling = false;

  constructor(
    private readonly holder: Holder,
    private readonly limitMb: number,
  ) {
    this.timer = setInterval(() => this.look(), WATCH_MS).unref();
  }

  close(): void {
    clearInterval(this.timer);
  }

  private look(): void {
    // The first count is cheap, and has a page that processes share once for each.
    if (this.isKilling || !this.findLargest('status', /^Rss(?:Anon|Shmem):\s+(\d+)/gm)) return;
    const pid = this.findLargest('smaps_rollup', /^Pss_(?:Anon|Shmem):\s+(\d+)/gm);
    if (!pid) return;
    [this.isKilling, this.kills] = [true, this.kills + 1];
    this.holder
      .runScript('end a process', 'kill -KILL "$1"', [pid])
      .catch(() => {})
      .then(() => {
        this.isKilling = false;
      });
  }

  /** Nothing, while they are within the limit. */
  private findLargest(file: string, kilobytes: RegExp): string | undefined {
    const proc = this.holder.reach('/proc');
    const sizes = listPids(proc).map((pid) => ({
      pid,
      size: [...readIfThere(`${proc}/${pid}/${file}`).matchAll(kilobytes)].reduce((sum, [, n]) => sum + Number(n), 0),
    }));
    const isOver = sizes.reduce((sum, { size }) => sum + size, 0) > this.limitMb * 1024;
    return isOver ? sizes.sort((left, right) => right.size - left.size)[0]?.pid : undefined;
  }
}

function listPids(proc: string): string[] {
  return (listNames(proc) ?? []).filter((name) => /^\d+$/.test(name) && name !== '1');
}

/** A process may end at any time. */
function readIfThere(file: string): string {
  try {
    return readFileSync(file, 'utf8');
  } catch {
    return '';
  }
}
