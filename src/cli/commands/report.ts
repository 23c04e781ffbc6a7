import { findJournal } from '../../journal/folders.js';
import { loadReport } from '../../records/reports/load-report.js';
import { isCurrent } from '../../records/runs/read-run.js';
import { readSweep } from '../../records/sweeps/read-sweep.js';
import { rescoreSweep } from '../../sweep/rescore.js';
import { EXIT } from '../errors.js';
import { exitCodeOfRequirements, printReport, type SweepFlags, showLiveSweep } from '../live/live-sweep.js';
import type { JournalFlags } from '../output.js';
import { Output } from '../output.js';
import { noteRescorings } from '../text/report-text.js';

export default async function report(
  sweep: string,
  flags: SweepFlags & JournalFlags & { rescore?: string },
): Promise<number> {
  const folder = findJournal(sweep, flags.journalDir, 'sweep');
  const { rescore } = flags;
  if (rescore !== undefined) return showLiveSweep((watcher) => rescoreSweep(folder, rescore, flags, watcher), flags);
  const record = readSweep(folder);
  const found = loadReport(record);
  printReport(found, flags);
  const { start } = record;
  if (!isCurrent(start))
    new Output(flags).note(
      `These scores are by the rules of sim-agent ${start.version}. For today's, add --rescore FILE.`,
      'yellow',
    );
  if (flags.json || flags.format === 'json') noteRescorings(folder, flags);
  return found.status === 'completed' ? exitCodeOfRequirements(found, new Output(flags)) : EXIT.failed;
}
