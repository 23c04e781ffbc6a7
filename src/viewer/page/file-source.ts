// Answers a page's questions from the packed parts of its own file.

import { toDataAddress } from '../../journal/files/file-ref.js';
import type { Answers, Frontier, Line, Opening, Transcript } from '../page-data.js';
import { listCallTexts } from '../search-texts.js';
import { type LineSource, TrialTable } from '../table/trial-table.js';
import type { PageSource, Question } from './shared/source.js';

type Answering = { [Name in Question]: (address: URLSearchParams, signal: AbortSignal) => Promise<Answers[Name]> };

const unpacked = new Map<string, Promise<unknown>>();
const isRead = new Promise((resolve) => document.addEventListener('DOMContentLoaded', resolve));

export function makeFileSource(opening: Opening): PageSource {
  let table: Promise<TrialTable> | undefined;
  const openTable = (): Promise<TrialTable> => {
    if (!('trials' in opening)) throw new Error('This page has no table of trials.');
    table ??= readPart<Line[]>('lines').then((lines) => new TrialTable(holdLines(lines), opening.trials));
    return table;
  };
  const answers: Answering = {
    trace: (address) => readPart(`trace-${address.get('side')}`),
    table: async (address, signal) => (await openTable()).readPage(address, signal),
    choices: async () => (await openTable()).listChoices(),
    line: async (address) => (await openTable()).readLine(address),
    transcript: async (address) => (await openTable()).readTranscript(address),
    frontier: async (address) =>
      new Map(await readPart<[string, Frontier][]>('frontiers')).get(address.get('scorer') ?? '') as Frontier,
    labels: () => Promise.reject(new Error('A file takes no labels. Run "sim-agent view" for the workbench.')),
  };
  return {
    isWorkbench: false,
    ask: (name, address, signal) => answers[name](address, signal),
    findImage(file) {
      const data = document.getElementById(`file-${file.$file}`)?.textContent;
      return data ? toDataAddress({ ...file, data }) : undefined;
    },
  };
}

function holdLines(lines: Line[]): LineSource {
  const find = (place: number): Line => lines[place] as Line;
  const readTranscript = async (place: number, variant: number): Promise<Transcript | null> => {
    const trace = find(place).trials[variant]?.trace;
    return (trace && (await readPart<Transcript[]>(`transcripts-${trace[0]}`))[trace[1]]) ?? null;
  };
  return {
    count: lines.length,
    outline: find,
    read: async (place) => find(place),
    readTranscript,
    listRowTexts: (place) => [find(place).row, find(place).input],
    async listTrialTexts(place, variant) {
      const held = await readTranscript(place, variant);
      return [
        find(place).trials[variant]?.output ?? '',
        ...(held ? [held.trace, held.judging].flatMap(listCallTexts) : []),
      ];
    },
  };
}

function readPart<Value>(name: string): Promise<Value> {
  if (!unpacked.has(name)) unpacked.set(name, unpack(name));
  return unpacked.get(name) as Promise<Value>;
}

async function unpack(name: string): Promise<unknown> {
  await isRead;
  const binary = atob(document.getElementById(`part-${name}`)?.textContent ?? '');
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip'))).json();
}
