import { findJournal, isSweep } from '../../journal/folders.js';
import { readTranscript } from '../../report/traces/transcript.js';
import { type JournalFlags, Output } from '../output.js';
import { formatPassage } from '../text/passages.js';
import { searchTree } from '../text/search-tree.js';

export default async function show(run: string, flags: JournalFlags): Promise<undefined> {
  const folder = findJournal(run, flags.journalDir);
  if (isSweep(folder)) return void (await (await import('./report.js')).default(folder, flags));
  const { passages, searches } = await readTranscript(folder);
  const unfinished = passages.some(({ kind }) => kind === 'end')
    ? []
    : ['\nunfinished: this run was killed, or is still going'];
  const trees = flags.json ? [] : searches.map(([agent, tree]) => searchTree(agent, tree));
  const text = (): string =>
    [...passages.map((passage) => formatPassage(passage, process.stdout)), ...unfinished, ...trees].join('\n');
  new Output(flags).result(passages, () => text().trimStart());
}
