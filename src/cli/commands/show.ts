import { findJournal, isSweep } from '../../journal/folders.js';
import { searchesOf, transcriptOf } from '../../report/past-runs.js';
import { type JournalFlags, Output } from '../output.js';
import { formatPassage } from '../passages.js';
import { searchTree } from '../search-tree.js';

export default async function show(run: string, flags: JournalFlags): Promise<undefined> {
  const folder = findJournal(run, flags.journalDir);
  if (isSweep(folder)) return void (await (await import('./report.js')).default(folder, flags));
  const passages = transcriptOf(folder);
  const unfinished = passages.at(-1)?.kind === 'end' ? [] : ['\nunfinished: this run was killed, or is still going'];
  const trees = flags.json ? [] : (await searchesOf(folder)).map(([agent, details]) => searchTree(agent, details));
  const text = (): string =>
    [...passages.map((passage) => formatPassage(passage, process.stdout)), ...unfinished, ...trees].join('\n');
  new Output(flags).result(passages, () => text().trimStart());
}
