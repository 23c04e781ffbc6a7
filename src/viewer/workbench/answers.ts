import { SimAgentError } from '../../base/errors.js';
import { hashJson } from '../../base/hash.js';
import { isFileRef, isImage } from '../../journal/files/file-ref.js';
import { FileStore } from '../../journal/files/file-store.js';
import { isSweep } from '../../journal/folders.js';
import type { Answers, Opening } from '../page-data.js';
import { makePairOpening } from '../pair-opening.js';
import { nameFromHere } from '../provenance.js';
import { type RunView, readRunView } from '../run-opening.js';
import { describeFrontier } from '../sweep-opening.js';
import { LabelDesk } from './label-desk.js';
import { Shelf } from './shelf.js';
import { Studies } from './studies.js';
import { Recent, stampRecords, Watched } from './watched.js';
import { type TabledView, WatchedSweep } from './watched-sweep.js';

const KEPT_RECORDS = 8;

/** What a page keeps asking for has a `version`, so that it is sent only when it has changed. */
type Answer<Value> = { value: Value; version?: string };

type Answering = {
  [Name in keyof Answers]: (address: URLSearchParams, signal: AbortSignal) => Promise<Answer<Answers[Name]>>;
};

/** All that the workbench can be asked. Each answer is a fold over records, and runs none of their code. */
export class Workbench {
  readonly labels = new LabelDesk();
  private readonly shelf: Shelf;
  private readonly studies: Studies;
  private readonly sweeps = new Recent<WatchedSweep>(KEPT_RECORDS);
  private readonly runs = new Recent<Watched<RunView>>(KEPT_RECORDS);
  private readonly pairs = new Recent<Watched<Opening>>(KEPT_RECORDS);

  constructor(journalDir: string) {
    this.shelf = new Shelf(journalDir);
    this.studies = new Studies(this.shelf, (folder) => this.watchSweep(folder));
  }

  readonly answers: Answering = {
    studies: async () => {
      const value = await this.studies.list();
      return { value, version: hashJson(value) };
    },
    opening: (address) => this.readOpening(address),
    trace: async (address) => {
      const run = await this.shelf.admit(address.get(address.get('side') === '1' ? 'other' : 'record'));
      return { value: (await this.watchRun(run).get().value).trace };
    },
    table: async (address, signal) => ({
      value: await (await (await this.admitSweep(address)).readTable(address)).readPage(address, signal),
    }),
    choices: async (address) => ({ value: (await this.readWhole(address)).table.listChoices() }),
    line: async (address) => ({ value: await (await this.readWhole(address)).table.readLine(address) }),
    transcript: async (address) => ({ value: await (await this.readWhole(address)).table.readTranscript(address) }),
    frontier: async (address) => ({
      value: describeFrontier((await this.readWhole(address)).record, address.get('scorer') ?? ''),
    }),
    labels: async (address) => ({
      value: await this.labels.draw(await this.shelf.admit(address.get('record')), address),
    }),
  };

  /** One of the images of the record, or of the one beside it. */
  async readImage(address: URLSearchParams): Promise<{ mediaType: string; bytes: Uint8Array }> {
    const file = { $file: address.get('file'), mediaType: address.get('type'), bytes: 0 };
    if (!isFileRef(file) || !isImage(file)) throw new SimAgentError('That is no image of a record.');
    const own = FileStore.open(await this.shelf.admit(address.get('record')));
    const store =
      own.has(file) || !address.has('other') ? own : FileStore.open(await this.shelf.admit(address.get('other')));
    return { mediaType: file.mediaType, bytes: store.read(file) };
  }

  private async readOpening(address: URLSearchParams): Promise<Answer<Opening>> {
    const record = await this.shelf.admit(address.get('record'));
    if (address.has('other')) {
      const { version, value } = this.watchPair(record, await this.shelf.admit(address.get('other'))).get();
      return { version, value: await value };
    }
    if (isSweep(record)) {
      const { version, view } = await this.watchSweep(record).readFirst();
      return { version, value: view.opening };
    }
    const { version, value } = this.watchRun(record).get();
    return { version, value: { kind: 'run', run: (await value).run } };
  }

  private async admitSweep(address: URLSearchParams): Promise<WatchedSweep> {
    const record = await this.shelf.admit(address.get('record'));
    if (!isSweep(record)) throw new SimAgentError(`${record} is a run, and has no trials. Name a sweep.`);
    return this.watchSweep(record);
  }

  private async readWhole(address: URLSearchParams): Promise<TabledView> {
    return (await this.admitSweep(address)).readWhole();
  }

  private watchSweep(folder: string): WatchedSweep {
    return this.sweeps.take(folder, () => new WatchedSweep(folder));
  }

  private watchRun(address: string): Watched<RunView> {
    return this.runs.take(
      address,
      () =>
        new Watched(
          () => stampRecords(address),
          () => readRunView(address, nameFromHere),
        ),
    );
  }

  private watchPair(first: string, second: string): Watched<Opening> {
    const read = (): Promise<Opening> =>
      makePairOpening(first, second, nameFromHere, (address) => this.watchRun(address).get().value);
    return this.pairs.take(JSON.stringify([first, second]), () => new Watched(() => stampRecords(first, second), read));
  }
}
