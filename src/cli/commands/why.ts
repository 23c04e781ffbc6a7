import { findJournal } from '../../journal/folders.js';
import { prepareWhy, type WhyOptions } from '../../library/why.js';
import { diagnosisSections } from '../../why/diagnosis-sections.js';
import { EXIT } from '../errors.js';
import { type SweepFlags, showLiveSweep } from '../live/live-sweep.js';
import { printNotice } from '../live/status-line.js';
import { Output } from '../output.js';
import { limitsFrom } from '../run-flags.js';
import { noteRescorings, sectionsAsText } from '../text/report-text.js';

type WhyFlags = SweepFlags & WhyOptions & { plan?: string; limit?: Record<string, string> };

export default async function why(record: string, flags: WhyFlags): Promise<number> {
  const address = findJournal(record, flags.journalDir, 'either');
  const launch = prepareWhy(address, {
    ...flags,
    file: flags.plan,
    limits: limitsFrom(flags.limit),
    onNotice: printNotice,
  });
  if ('sweep' in launch) return showLiveSweep(launch.sweep, flags);
  const diagnosis = await launch.diagnose();
  new Output(flags).result(diagnosis, () => sectionsAsText(diagnosisSections(diagnosis)));
  noteRescorings(address, flags);
  return EXIT.done;
}
