import { transcriptOf } from '../../api/past-runs.js';
import { findJournal } from '../../journal/folders.js';
import { type JournalFlags, Output } from '../output.js';
import { formatPassage } from '../passages.js';

export default function show(run: string, flags: JournalFlags): undefined {
  const passages = transcriptOf(findJournal(run, flags.journalDir));
  const unfinished = passages.at(-1)?.kind === 'end' ? [] : ['\nunfinished: this run was killed, or is still going'];
  const text = (): string =>
    [...passages.map((passage) => formatPassage(passage, process.stdout)), ...unfinished].join('\n');
  new Output(flags).result(passages, () => text().trimStart());
}
