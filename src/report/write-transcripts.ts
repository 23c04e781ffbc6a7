import { join } from 'node:path';
import { fileError } from '../base/files.js';
import { isSweep } from '../journal/folders.js';
import { readEvents } from '../journal/reader.js';
import { Transcripts } from '../journal/transcripts.js';
import { findHome, readGroups, readSweep } from '../records/sweep-record.js';

/** Writes the `agents/` folder of a run, or of each trial of a sweep. Gives how many journals that were. */
export function writeTranscripts(folder: string): number {
  const sweep = isSweep(folder) ? readSweep(folder) : undefined;
  const runs = sweep
    ? [...readGroups(sweep)]
        .flat()
        .flatMap(({ number, path }) => (sweep.trials[number] ? join(findHome(sweep), path) : []))
    : [folder];
  for (const run of runs) {
    const transcripts = new Transcripts(run);
    try {
      readEvents(run, (event) => transcripts.add(event));
      transcripts.flush();
    } catch (error) {
      throw fileError('write to', run, error);
    } finally {
      transcripts.close();
    }
  }
  return runs.length;
}
