import { nameFromHere } from '../provenance.js';
import { type SweepView, SweepViews } from '../sweep-view.js';
import { letsAllPass, parseFilter } from '../table/filter.js';
import { TrialTable } from '../table/trial-table.js';
import { stampRecords, Watched } from './watched.js';

export type TabledView = SweepView & { table: TrialTable };

/** A large sweep opens from a skim. Once all its events have been checked, every answer goes by those. */
export class WatchedSweep {
  private readonly whole: Watched<TabledView>;
  private readonly skimmed: Watched<TabledView | undefined>;
  private hasReadWhole = false;

  constructor(folder: string) {
    const views = new SweepViews(folder, nameFromHere);
    const addTable = (view: SweepView): TabledView => ({
      ...view,
      table: new TrialTable(view.lines, view.opening.trials),
    });
    this.whole = new Watched(
      () => stampRecords(folder),
      () =>
        views
          .read()
          .then(addTable)
          .finally(() => {
            this.hasReadWhole = true;
          }),
    );
    this.skimmed = new Watched(
      () => stampRecords(folder),
      () => {
        const view = views.skim();
        return view && addTable(view);
      },
    );
  }

  readWhole(): Promise<TabledView> {
    return this.whole.get().value;
  }

  /** It has at least the opening. */
  async readFirst(): Promise<{ version: string; view: TabledView }> {
    const skim = this.hasReadWhole ? undefined : this.skimmed.get();
    const view = await skim?.value;
    if (skim && view) return { version: skim.version, view };
    const { version, value } = this.whole.get();
    return { version, view: await value };
  }

  /** One that has the page of the table that this address asks for. */
  async readTable(address: URLSearchParams): Promise<TrialTable> {
    const { view } = await this.readFirst();
    const isFirstPage = letsAllPass(parseFilter(address, view.opening.trials)) && (address.get('page') ?? '1') === '1';
    return (isFirstPage ? view : await this.readWhole()).table;
  }
}
