import { join } from 'node:path';
import { MAX_SOURCE_MEGABYTES, readText } from '../../base/files.js';
import { shellWord } from '../../base/shell.js';
import { DEFAULT_JOURNAL_DIR, findJournal, isSweep, listJournals } from '../../journal/folders.js';
import { prepareAnyFork } from '../../library/any-record.js';
import type { ForkSweepOptions } from '../../library/sweeps.js';
import type { RunPreview } from '../../runs/watch.js';
import { showLiveRun } from '../live/live-run.js';
import { showLaunch } from '../live/show-launch.js';
import { printNotice } from '../live/status-line.js';
import { type ScenarioFlags, scenarioOptionsFrom } from '../run-flags.js';

interface ForkFlags extends ScenarioFlags, Pick<ForkSweepOptions, 'limitRows' | 'queue' | 'priority' | 'serverMoved'> {
  plan?: string;
  at?: string;
  reply?: string;
  replyFile?: string;
}

export default async function fork(run: string, flags: ForkFlags): Promise<number> {
  const hasRuns = listJournals(flags.journalDir ?? DEFAULT_JOURNAL_DIR).some((folder) => !isSweep(folder));
  const folder = findJournal(run, flags.journalDir, run === 'latest' && hasRuns ? 'run' : 'either');
  const { limitRows, queue, priority, serverMoved, at, replyFile } = flags;
  const launch = prepareAnyFork(folder, {
    ...(await scenarioOptionsFrom(flags.plan, flags)),
    limitRows,
    queue,
    priority,
    serverMoved,
    at,
    // The line end with which editors close a file is no part of the reply.
    reply: replyFile === undefined ? flags.reply : readText(replyFile, MAX_SOURCE_MEGABYTES).replace(/\n$/, ''),
    onNotice: printNotice,
  });
  if (!('run' in launch)) return showLaunch(launch, flags);
  const note = `A forked chat waits for your lines anew. To send the same ones: sim-agent test PLAN ${shellWord(join(folder, 'scenario.yaml'))}`;
  const withNote = (preview: RunPreview): RunPreview =>
    preview.scenario?.driver === 'chat' ? { ...preview, warnings: [...(preview.warnings ?? []), note] } : preview;
  return showLiveRun((watcher) => launch.run(watcher && ((preview) => watcher(withNote(preview)))), flags);
}
