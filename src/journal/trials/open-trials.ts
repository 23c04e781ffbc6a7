import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Grid } from '../grid.js';
import { trialPath } from '../grid.js';
import type { SweepEvent } from '../schemas/sweep-events.js';
import type { JournalSource } from '../source.js';
import { firstLine, folderSource } from '../source.js';
import { PackedTrials } from './packed-trials.js';
import type { TrialStore } from './trial-store.js';

/** For reading. `folder` is the sweep's. */
export function openTrials(folder: string, start: SweepEvent): TrialStore {
  return start.format < 3 ? new TrialFolders(folder, start) : new PackedTrials(folder, start);
}

/** Before format 3, each trial had a folder of its own. */
class TrialFolders implements TrialStore {
  constructor(
    private readonly folder: string,
    private readonly grid: Grid,
  ) {}

  has(trial: number): boolean {
    const source = this.journal(trial);
    return existsSync(source.file) && firstLine(source)[0]?.whole === true;
  }

  journal(trial: number): JournalSource {
    return folderSource(join(this.folder, trialPath(this.grid, trial)));
  }

  lacksEnd(): boolean {
    return false;
  }

  verify(): void {}
}
