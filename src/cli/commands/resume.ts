import { prepareResume } from '../../api/resume.js';
import { findJournal } from '../../journal/folders.js';
import { numberIn } from '../../syntax/form.js';
import { type LiveFlags, showLiveRun } from '../live-run.js';
import type { JournalFlags } from '../output.js';

interface ResumeFlags extends LiveFlags, JournalFlags {
  limit?: Record<string, string>;
  cache?: string;
}

export default function resume(run: string, flags: ResumeFlags): Promise<number> {
  const raised = Object.entries(flags.limit ?? {}).map(([name, text]) => [
    name.toLowerCase().replaceAll('-', '_'),
    numberIn(text.trim()) ?? Number.NaN,
  ]);
  return showLiveRun(
    prepareResume(findJournal(run, flags.journalDir), { limits: Object.fromEntries(raised), cache: flags.cache }),
    flags,
  );
}
