import { resolve } from 'node:path';
import { SimAgentError } from '../base/errors.js';
import type { Json } from '../base/json.js';
import { suggestNotSecret } from '../base/secrets/environment.js';
import { findSecretName, redact } from '../base/secrets/redaction.js';
import { clip, plural } from '../base/text.js';
import type { FileStore } from '../journal/files/file-store.js';
import type { Row } from '../records/rows/row.js';
import type { Diagnostics } from '../syntax/diagnostics.js';
import { GoldMisfit } from './choices.js';
import type { Dataset } from './dataset.js';
import type { FileRow } from './files.js';
import { findMovedRows } from './moved-rows.js';
import { RowFiles } from './row-files.js';
import { RowMaker } from './row-maker.js';
import { lowestRanked } from './sample.js';
import { selectedRows } from './selection.js';
import { shotsFor } from './shots.js';

/** Is shown each gold, and keeps account of those that cannot be read. */
export interface GoldCheck {
  admits(gold: Json, place: string): boolean;
  addMisfit(misfit: GoldMisfit): void;
}

/**
 * The rows that a sweep runs, each checked. `problemWith` may find more to object to. Rows are drawn before their golds
 * are read, so none takes the place of one that `golds` holds back. The bytes of their files go into `store`.
 */
export async function* streamRows(
  dataset: Dataset,
  seed: number,
  golds: GoldCheck,
  problemWith: (row: Row) => string | undefined,
  diagnostics: Diagnostics,
  store?: FileStore,
): AsyncGenerator<Row> {
  const files = new RowFiles(dataset, store);
  const maker = new RowMaker(dataset, seed, await findMovedRows(dataset, inRange(dataset)));
  if (maker.hasToLearn && dataset.sample === undefined) for await (const row of selectedRows(dataset)) maker.learn(row);
  const totals = new Set<string>();
  const watched: Dataset = { ...dataset, onTotal: (place) => void totals.add(place) };
  const withShots = await shotsFor(watched, seed, files);
  const placeById = new Map<string, string>();
  let firstRedacted: { place: string; name: string } | undefined;
  let redactedRows = 0;
  for await (const raw of await sampled(watched, (row) => maker.rank(row, 'sample'))) {
    const made = makeIfReadable(maker, await files.read(raw), golds);
    if (!made) continue;
    const whole = withShots(made, raw);
    // A hook that maps the rows sees the environment.
    const row = redact(whole);
    if (row !== whole) {
      firstRedacted ??= { place: raw.place, name: findSecretName(whole) ?? '' };
      redactedRows += 1;
    }
    const earlier = placeById.get(String(row.id))?.replace(`${dataset.name}:`, 'line ');
    const problem =
      earlier === undefined
        ? problemWith(row)
        : `the id "${clip(String(row.id), 60)}" is repeated from ${earlier}. Give each row its own.`;
    if (problem) throw new SimAgentError(`${raw.place}: ${problem}`);
    if (dataset.id !== undefined) placeById.set(String(row.id), raw.place);
    yield row;
  }
  await files.finish();
  const { doubt } = maker.goldReader;
  if (dataset.choices && doubt) diagnostics.error(dataset.choices.place, doubt);
  if (totals.size > 0)
    diagnostics.warn(
      dataset.place,
      `A last row that is named as a total, and adds up, is left out: ${clip([...totals].join(', '), 300)}. Remove it, or move it up if it is a row.`,
    );
  if (firstRedacted)
    diagnostics.warn(
      dataset.place,
      `A secret is redacted in ${plural(redactedRows, 'row')}, so the plan sees a mark in its place. The first is ${firstRedacted.place}, which has the value of ${firstRedacted.name}. ${suggestNotSecret(firstRedacted.name)}`,
    );
}

function makeIfReadable(maker: RowMaker, raw: FileRow, golds: GoldCheck): Row | undefined {
  let row: Row;
  try {
    row = maker.make(raw);
  } catch (error) {
    if (!(error instanceof GoldMisfit)) throw error;
    golds.addMisfit(error);
    return undefined;
  }
  refuseSecretGold(row, raw.place);
  return golds.admits(row.gold, raw.place) ? row : undefined;
}

/** Different answers would all become the same mark, and so match it. */
function refuseSecretGold({ gold }: Row, place: string): void {
  const name = findSecretName(gold);
  if (name !== undefined)
    throw new SimAgentError(
      `${place}: this row's gold has the value of ${name}, or a part of it, which no record may keep. Unset that variable, or take the row out. ${suggestNotSecret(name)}`,
    );
}

/** `--limit-rows` takes the first rows, or a smaller sample. */
export function withRowLimit(dataset: Dataset, most = Number.POSITIVE_INFINITY): Dataset {
  const { sample, limit } = dataset;
  return sample === undefined
    ? { ...dataset, limit: Math.min(limit, most) }
    : { ...dataset, sample: Math.min(sample, most) };
}

/** Gives nothing if some row cannot be read. */
export async function countRows(dataset: Dataset): Promise<number | undefined> {
  let count = 0;
  try {
    for await (const _ of inRange(dataset)) if (++count === dataset.sample) break;
  } catch (error) {
    if (error instanceof SimAgentError) return undefined;
    throw error;
  }
  return count;
}

/** A sample keeps the order of the files. */
async function sampled(dataset: Dataset, rank: (row: FileRow) => string): Promise<AsyncIterable<FileRow> | FileRow[]> {
  if (dataset.sample === undefined) return inRange(dataset);
  const drawn = await lowestRanked(inRange(dataset), dataset.sample, rank);
  return drawn.sort((left, right) => left.position - right.position).map(({ item }) => item);
}

async function* inRange(dataset: Dataset): AsyncGenerator<FileRow> {
  const { name, folder, skip, limit, isScenarios, where, map } = dataset;
  const rows = isScenarios
    ? (await import('./scenario-rows.js')).scenarioRows(resolve(folder, name), [])
    : dataset.tasks
      ? (await import('./task-rows.js')).readTaskRows(dataset)
      : selectedRows(dataset);
  let position = 0;
  for await (const row of rows) {
    if (++position <= skip) continue;
    yield row;
    if (position - skip >= limit) return;
  }
  if (position > skip) return;
  const isFiltered = where.length > 0 || map !== undefined;
  const cure = skip > 0 ? 'Lower (skip N).' : isFiltered ? 'Check what (where …) and (map-file …) keep.' : 'Add some.';
  throw new SimAgentError(`${name} has ${plural(position, 'row')}, so there are none to run. ${cure}`);
}
