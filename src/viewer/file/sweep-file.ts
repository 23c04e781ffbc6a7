import { SimAgentError } from '../../base/errors.js';
import { MEGABYTE } from '../../base/files.js';
import { clip } from '../../base/text.js';
import { listTraceFiles } from '../../report/traces/read-trace.js';
import type { Frontier, Line, Opening } from '../page-data.js';
import { nameForFile } from '../provenance.js';
import { describeFrontier } from '../sweep-opening.js';
import { type SweepView, SweepViews } from '../sweep-view.js';
import { hasBegun } from '../table/trial-table.js';
import type { PageFiles } from './page-files.js';

const MAX_TRANSCRIPT_MEGABYTES = 32;
const PART_CHARACTERS = 512 * 1024;
/** The table's inputs and outputs share this room, so that a search finds all of them in any but a huge sweep. */
const TABLE_CHARACTERS = 128 * MEGABYTE;
const CELL_CHARACTERS = { least: 200, most: 100_000 };

type Keep = (name: string, json: string) => void;

/** Hands `keep` all that a sweep's page may ask for, as far as there is room. */
export async function packSweep(folder: string, files: PageFiles, keep: Keep): Promise<Opening> {
  const view = await new SweepViews(folder, nameForFile).read();
  const { opening } = view;
  const { lines, cutAt } = await readLines(view);
  await packTranscripts(lines, keep, async (place, variant) => {
    const transcript = await view.lines.readTranscript(place, variant);
    if (!transcript) return undefined;
    files.add(folder, [...listTraceFiles(transcript.trace), ...listTraceFiles({ ...transcript.judging, input: null })]);
    return JSON.stringify(transcript);
  });
  files.add(
    folder,
    lines.flatMap((line) => line.files),
  );
  keep('lines', JSON.stringify(lines));
  const cells = lines.flatMap(({ trials }) => trials);
  const held = {
    leftOut: cells.filter(({ trace, damage }) => trace === null && !damage).length,
    maxMegabytes: MAX_TRANSCRIPT_MEGABYTES,
    damaged: cells.filter(({ damage }) => damage).length,
    cutAt,
  };
  const trials = { ...opening.trials, held };
  if (opening.kind !== 'sweep') return { ...opening, trials };
  const frontiers = new Map(opening.frontiers.flatMap((scorer) => tryFrontier(view, scorer)));
  keep('frontiers', JSON.stringify([...frontiers]));
  return { ...opening, trials, frontiers: [...frontiers.keys()] };
}

/** Not every sweep with a curve has the rows or the plans for one. */
function tryFrontier({ record }: SweepView, scorer: string): [string, Frontier][] {
  try {
    return [[scorer, describeFrontier(record, scorer)]];
  } catch (error) {
    if (error instanceof SimAgentError) return [];
    throw error;
  }
}

async function readLines({ record, lines: source }: SweepView): Promise<{ lines: Line[]; cutAt?: number }> {
  const texts = source.count + record.trials.filter(Boolean).length;
  const room = Math.max(CELL_CHARACTERS.least, Math.min(CELL_CHARACTERS.most, Math.floor(TABLE_CHARACTERS / texts)));
  let cutAt: number | undefined;
  const fit = (text: string): string => {
    if (text.length > room) cutAt = room;
    return clip(text, room);
  };
  const lines: Line[] = [];
  for (let place = 0; place < source.count; place++) {
    const line = await source.read(place, [...record.start.variants.keys()]);
    const trials = line.trials.map((cell) => ({
      ...cell,
      output: fit(cell.output),
      ...(hasBegun(cell) && { trace: null }),
    }));
    lines.push({ ...line, input: fit(line.input), trials });
  }
  return { lines, cutAt };
}

/** Packs transcripts until there is no more room, and notes in each cell where its own went. Rows with a disagreement or a fault go first. */
async function packTranscripts(
  lines: Line[],
  keep: Keep,
  render: (place: number, variant: number) => Promise<string | undefined>,
): Promise<void> {
  const isTelling = ({ trials }: Line): boolean =>
    trials.some(({ error }) => error) ||
    new Set(trials.filter(hasBegun).map(({ scores }) => String(scores?.map((each) => each?.score)))).size > 1;
  const ranks = lines.map((line) => Number(!isTelling(line)));
  const cells = [...lines.entries()]
    .sort(([left], [right]) => (ranks[left] as number) - (ranks[right] as number))
    .flatMap(([place, { trials }]) =>
      trials.flatMap((cell, variant) => (hasBegun(cell) ? { cell, place, variant } : [])),
    );

  const parts: string[][] = [];
  let [room, roomInPart] = [MAX_TRANSCRIPT_MEGABYTES * MEGABYTE, 0];
  for (const { cell, place, variant } of cells) {
    const json = await render(place, variant);
    // Once the room is nearly full, reading more trials would be for nothing.
    if (json === undefined || json.length > room) {
      if (json !== undefined && room < PART_CHARACTERS) break;
      continue;
    }
    if (roomInPart <= 0) roomInPart = parts.push([]) && PART_CHARACTERS;
    cell.trace = [parts.length - 1, (parts.at(-1) as string[]).push(json) - 1];
    [room, roomInPart] = [room - json.length, roomInPart - json.length];
  }
  for (const [at, transcripts] of parts.entries()) keep(`transcripts-${at}`, `[${transcripts.join()}]`);
}
