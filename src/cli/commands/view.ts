import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { writeText } from '../../base/files.js';
import { checkViewTarget, findJournal, isSweep } from '../../journal/folders.js';
import { pairPage, runPage } from '../../viewer/run-page.js';
import { sweepPage } from '../../viewer/sweep-page.js';
import type { JournalFlags } from '../output.js';
import { Output, paint } from '../output.js';

export default async function view(
  run: string,
  other: string | undefined,
  flags: JournalFlags & { out?: string },
): Promise<undefined> {
  const folder = findJournal(run, flags.journalDir);
  const page =
    other !== undefined
      ? await pairPage(folder, findJournal(other, flags.journalDir))
      : await (isSweep(folder) ? sweepPage : runPage)(folder);
  const file = flags.out ?? join(mkdtempSync(join(tmpdir(), 'sim-agent-')), `${basename(resolve(folder))}.html`);
  checkViewTarget(file);
  writeText(file, page);
  const output = new Output(flags);
  output.result({ file }, () => paint(file));
  if (flags.out !== undefined) return;
  output.note('If no browser opens, open that file yourself.', 'dim');
  await (await import('open')).default(pathToFileURL(file).href).catch(() => {});
}
