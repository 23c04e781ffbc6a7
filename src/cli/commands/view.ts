import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { constants, getPriority, setPriority, tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { SimAgentError } from '../../base/errors.js';
import { writeText } from '../../base/files.js';
import { checkViewTarget, DEFAULT_JOURNAL_DIR, findJournal } from '../../journal/folders.js';
import { renderRecord } from '../../viewer/file/record-file.js';
import type { JournalFlags } from '../output.js';
import { Output, paint } from '../output.js';

const MAX_PORT = 65_535;

type ViewFlags = JournalFlags & { out?: string; port?: number; open: boolean };

export default async function view(
  run: string | undefined,
  other: string | undefined,
  flags: ViewFlags,
): Promise<undefined> {
  if (run === undefined) return serve(flags);
  if (flags.port !== undefined)
    throw new SimAgentError('--port is for the workbench, and a record gives a file. Leave out one of them.');
  const folder = findJournal(run, flags.journalDir);
  const page = await renderRecord(folder, other === undefined ? undefined : findJournal(other, flags.journalDir));
  const file = flags.out ?? join(makePrivateFolder(), `${basename(resolve(folder))}.html`);
  checkViewTarget(file);
  writeText(file, page);
  const output = new Output(flags);
  output.result({ file }, () => paint(file));
  if (flags.out !== undefined || !flags.open) return;
  output.note('If no browser opens, open that file yourself.', 'dim');
  await openInBrowser(file);
}

async function serve(flags: ViewFlags): Promise<undefined> {
  const { journalDir = DEFAULT_JOURNAL_DIR, port = 0 } = flags;
  if (flags.out !== undefined) throw new SimAgentError('--out writes the page of a record. Name one, like latest.');
  if (port > MAX_PORT) throw new SimAgentError(`There is no port ${port}. Choose one up to ${MAX_PORT}.`);
  const url = await (await import('../../viewer/workbench/server.js')).serveWorkbench(journalDir, port);
  const stopped = Promise.race(['SIGINT', 'SIGTERM', 'SIGHUP'].map((signal) => once(process, signal)));
  const output = new Output(flags);
  output.result({ url }, () => url);
  output.note('That address has the key to your records. Ctrl-C stops the workbench.', 'dim');
  if (flags.journalDir !== undefined && !existsSync(journalDir))
    output.note(`There is no folder ${journalDir} yet.`, 'yellow');
  if (flags.open) {
    // Any user of this machine can read a browser's arguments, so the token goes by a file.
    const folder = makePrivateFolder();
    process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
    writeText(join(folder, 'workbench.html'), `<!doctype html><meta http-equiv="refresh" content="0;url=${url}">\n`);
    await openInBrowser(join(folder, 'workbench.html'));
  }
  // A sweep on the same machine goes first. The browser must not inherit that.
  setPriority(Math.max(getPriority(), constants.priority.PRIORITY_BELOW_NORMAL));
  await stopped;
}

function makePrivateFolder(): string {
  return mkdtempSync(join(tmpdir(), 'sim-agent-'));
}

async function openInBrowser(file: string): Promise<void> {
  await (await import('open')).default(pathToFileURL(file).href).catch(() => {});
}
