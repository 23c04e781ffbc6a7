import { createWriteStream, existsSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { SimAgentError } from '../../base/errors.js';
import { fileError, writeText } from '../../base/files.js';
import { plural, printable, suggest } from '../../base/text.js';
import { openJournal } from '../../journal/address.js';
import { checkViewTarget, findJournal, isSweep } from '../../journal/folders.js';
import type { AnyReport } from '../../records/reports/load-report.js';
import { loadReport } from '../../records/reports/load-report.js';
import { readRun } from '../../records/runs/read-run.js';
import { readSweep } from '../../records/sweeps/read-sweep.js';
import type { SweepRecord } from '../../records/sweeps/sweep-record.js';
import { renderCallLines, writeCallTable } from '../../report/exports/call-files.js';
import { chatLines, renderSweepChat } from '../../report/exports/chat-lines.js';
import { asLatex, asMarkdown, reportAsLatex, reportAsMarkdown } from '../../report/exports/documents.js';
import { writeInspectLogs } from '../../report/exports/inspect-log.js';
import { otlpPieces } from '../../report/exports/otel.js';
import { writeTranscripts, writeTrialFolders } from '../../report/exports/write-folders.js';
import { plotsOf, SAVED_WIDTH } from '../../report/plots/report-plots.js';
import { findPaperTable } from '../../report/sections/paper-tables.js';
import { describeChanges, writeChangedFiles } from '../../report/traces/environment-changes.js';
import { readWholeTrace } from '../../report/traces/read-trace.js';
import type { RunTrace } from '../../report/traces/trace.js';
import type { JournalFlags } from '../output.js';
import { Output, paint } from '../output.js';
import { writeOut } from '../process.js';
import { listRescoringNotes, noteRescorings } from '../text/report-text.js';

const OF_RUN: Record<string, (trace: RunTrace) => Iterable<string>> = {
  json: (trace) => [JSON.stringify(trace), '\n'],
  chat: chatLines,
  otel: otlpPieces,
};

const OF_SWEEP: Record<string, (report: AnyReport, part?: string) => string> = {
  markdown: (report, table) =>
    table === undefined
      ? reportAsMarkdown(report, listRescoringNotes(report.journal))
      : asMarkdown(findPaperTable(report, table)),
  latex: (report, table) =>
    table === undefined
      ? reportAsLatex(report, listRescoringNotes(report.journal))
      : asLatex(findPaperTable(report, table)),
  svg: figureOf,
  json: (report) => JSON.stringify(report, null, 2),
};

/** These read each trial, and give their text as they go. */
const OF_TRIALS: Record<string, (record: SweepRecord) => Iterable<string>> = {
  chat: renderSweepChat,
  calls: renderCallLines,
};

export default async function exportJournal(
  run: string,
  flags: JournalFlags & {
    format?: string;
    figure?: string;
    table?: string;
    out?: string;
    transcripts?: boolean;
    trials?: string;
    files?: string;
  },
): Promise<undefined> {
  const folder = findJournal(run, flags.journalDir, 'either');
  if (flags.files !== undefined) return exportFiles(folder, flags.files, flags);
  if (flags.transcripts) {
    const journals = writeTranscripts(folder);
    return void new Output(flags).result({ journal: folder, journals }, () =>
      paint(isSweep(folder) ? join(folder, 'trials') : join(folder, 'agents')),
    );
  }
  const { trials: dir } = flags;
  if (dir !== undefined) {
    if (!isSweep(folder))
      throw new SimAgentError(`${folder} is a run, and --trials takes a sweep. Name a sweep's folder.`);
    return void new Output(flags).result({ folder: dir, journals: await writeTrialFolders(folder, dir) }, () =>
      paint(dir),
    );
  }
  if (flags.figure !== undefined && flags.format !== 'svg')
    throw new SimAgentError('--figure goes with --format svg. Add that.');
  const format = flags.format ?? (isSweep(folder) && !flags.json ? 'markdown' : 'json');
  if (flags.table !== undefined && format !== 'latex' && format !== 'markdown')
    throw new SimAgentError('--table takes a sweep, with --format latex or markdown. Give one of those.');
  const { out } = flags;
  if (isSweep(folder) && format === 'inspect') return exportLogs(folder, out, flags);
  if (isSweep(folder) && format === 'calls' && out !== undefined) return exportCalls(folder, out, flags);
  const pieces = await piecesOf(folder, format, flags.figure ?? flags.table);
  noteRescorings(folder, flags);
  if (out !== undefined) {
    checkViewTarget(out);
    writeText(out, '');
    await pipeline(pieces, createWriteStream(out)).catch((error: unknown) => {
      throw fileError('write', out, error);
    });
    return void new Output(flags).result({ file: out }, () => paint(out));
  }
  for (const piece of pieces)
    await new Promise<void>((resolve) => writeOut(process.stdout.isTTY ? printable(piece) : piece, resolve));
}

async function exportCalls(folder: string, file: string, flags: JournalFlags): Promise<undefined> {
  await writeCallTable(readSweep(folder), file);
  noteRescorings(folder, flags);
  new Output(flags).result({ file }, () => paint(file));
}

async function exportLogs(folder: string, dir: string | undefined, flags: JournalFlags): Promise<undefined> {
  if (dir === undefined || (/\.(json|eval)$/i.test(dir) && !existsSync(dir)))
    throw new SimAgentError(
      '--format inspect writes a log for each variant. Name a folder for them, as in --out logs.',
    );
  const files = await writeInspectLogs(readSweep(folder), dir);
  if (files.length === 0) throw new SimAgentError(`No trial of ${folder} has begun, so it has no log. Resume it.`);
  noteRescorings(folder, flags);
  new Output(flags).result({ folder: dir, files }, () => paint(files.join('\n')));
}

function exportFiles(address: string, dir: string, flags: JournalFlags): undefined {
  if (isSweep(address))
    throw new SimAgentError(
      `${address} is a sweep, and --files takes one trial. Name one as the column journal of its trials.csv does.`,
    );
  const { aftermath } = readRun(openJournal(address));
  if (!aftermath)
    throw new SimAgentError(`${address} had no environment, or stopped before its agents ended. It has no files.`);
  const output = new Output(flags);
  const left = { folder: dir, files: writeChangedFiles(aftermath, dir), ...describeChanges(aftermath) };
  output.result(left, () => (process.stdout.isTTY ? printable(left.diff) : left.diff).replace(/\n$/, ''));
  const lack = left.isWhole ? '' : ' The record could not keep all that was left.';
  output.note(`${plural(left.files.length, 'file')} in ${dir}.${lack}`, 'dim');
}

async function piecesOf(folder: string, format: string, part?: string): Promise<Iterable<string>> {
  const [ofSweep, ofRun] = isSweep(folder) ? [OF_SWEEP[format]] : [undefined, OF_RUN[format]];
  if (ofSweep) return [ofSweep(loadReport(readSweep(folder)), part), '\n'];
  if (ofRun) return ofRun(await readWholeTrace(folder));
  const ofTrials = isSweep(folder) && OF_TRIALS[format];
  if (ofTrials) return ofTrials(readSweep(folder));
  const [kind, formats] = isSweep(folder)
    ? ['sweep', [...Object.keys({ ...OF_SWEEP, ...OF_TRIALS }), 'inspect']]
    : ['run', Object.keys(OF_RUN)];
  throw new SimAgentError(`${folder} is a ${kind}, which has no format ${format}. Choose from: ${formats.join(', ')}.`);
}

function figureOf(report: AnyReport, name?: string): string {
  const plots = plotsOf(report);
  const plot = plots.find((each) => name === undefined || name === each.name || name === `${each.name}:${each.scorer}`);
  if (plot) return plot.draw(SAVED_WIDTH).trimEnd();
  if (plots.length === 0)
    throw new SimAgentError(`${report.journal} has no scores to plot. Give it a scorer, or resume it.`);
  throw new SimAgentError(
    `There is no figure "${name}".${suggest(
      name ?? '',
      plots.map((each) => each.name),
    )}`,
  );
}
