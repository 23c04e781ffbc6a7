import { appendFileSync, existsSync, statSync, truncateSync } from 'node:fs';
import { SimAgentError } from '../../base/errors.js';
import { MEGABYTE, writeWithFolders } from '../../base/files.js';
import { hashJson } from '../../base/hash.js';
import { asText, isObject, type Json, tryParseJson } from '../../base/json.js';
import { readLines } from '../../journal/lines.js';
import type { Effects } from '../effects.js';
import { performLocal } from '../local-effect.js';

/** A line of an archive: a search's task, and the path that won it. */
export type Trace = { task: Json; steps: Json[]; score: number };

export type Archive = { path: string; file: string };

const MAX_ARCHIVE_MEGABYTES = 256;
const PRECEDENTS = 3;
const COMPARED_CHARACTERS = 4000;

/** The traces whose tasks are most like this one. */
export function findPrecedents(effects: Effects, { path, file }: Archive, task: Json): Promise<Trace[]> {
  return performLocal(effects, 'precedents', { path, task: hashJson(task) }, async ({ sweep }) => {
    const { default: MiniSearch } = await import('minisearch');
    const { traces } = readArchive(file, sweep?.archiveSizes?.get(file));
    const comparedText = (value: Json): string => asText(value).slice(0, COMPARED_CHARACTERS);
    const index = new MiniSearch({ fields: ['text'] });
    index.addAll(traces.map((trace, id) => ({ id, text: comparedText(trace.task) })));
    const same = traces.filter((trace) => hashJson(trace.task) === hashJson(task)).reverse();
    return [...new Set([...same, ...index.search(comparedText(task)).map(({ id }) => traces[id] as Trace)])].slice(
      0,
      PRECEDENTS,
    );
  });
}

/** Gives whether the trace is in the archive now. One that is there already is not added again, so neither is a resume's. */
export function archiveTrace(effects: Effects, { path, file }: Archive, trace: Trace): Promise<boolean> {
  return performLocal(effects, 'archive', { path, trace: hashJson(trace) }, ({ sweep }) => {
    if (sweep) return false;
    const { traces, tornAt, endsInNewline } = readArchive(file);
    if (traces.some((old) => hashJson(old) === hashJson(trace))) return true;
    writeWithFolders(file, '', { flag: 'a' });
    if (tornAt !== undefined) truncateSync(file, tornAt);
    appendFileSync(file, `${endsInNewline ? '' : '\n'}${JSON.stringify(trace)}\n`);
    return true;
  });
}

export function archiveSize(file: string): number {
  return statSync(file, { throwIfNoEntry: false })?.size ?? 0;
}

function readArchive(
  file: string,
  frozenBytes = Number.POSITIVE_INFINITY,
): { traces: Trace[]; tornAt?: number; endsInNewline: boolean } {
  if (archiveSize(file) > MAX_ARCHIVE_MEGABYTES * MEGABYTE)
    throw new SimAgentError(`${file} is larger than the limit of ${MAX_ARCHIVE_MEGABYTES} MB. Remove its older lines.`);
  const traces: Trace[] = [];
  let [offset, line, endsInNewline] = [0, 0, true];
  for (const { text, bytes, whole } of existsSync(file) ? readLines(file) : []) {
    if (offset >= frozenBytes) break;
    line += 1;
    const trace = parseTrace(text.trim());
    if (!trace && !whole && text.startsWith('{"task":')) return { traces, tornAt: offset, endsInNewline };
    if (!trace && text.trim() !== '')
      throw new SimAgentError(
        `${file}:${line}: this is not a trace, {"task", "steps", "score"}. Mend or remove the line.`,
      );
    if (trace) traces.push(trace);
    [offset, endsInNewline] = [offset + bytes, whole];
  }
  return { traces, endsInNewline };
}

function parseTrace(text: string): Trace | undefined {
  const value = tryParseJson(text);
  if (!isObject(value)) return undefined;
  const { task = null, steps, score } = value;
  return Array.isArray(steps) && typeof score === 'number' ? { task, steps, score } : undefined;
}
