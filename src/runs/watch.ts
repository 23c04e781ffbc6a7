import type { Compiled } from '../compiler/compiled.js';
import type { RunServices } from '../effects/services.js';
import type { Scenario } from '../journal/events.js';
import type { Policy } from '../journal/format.js';
import type { Listeners } from '../journal/writer.js';
import type { RunResult } from '../records/runs/result.js';
import type { ScenarioReport } from '../records/runs/scenario-report.js';
import type { LiveOptions } from './options.js';

/** A run that has passed its checks, and is about to begin. */
export interface RunPreview {
  compiled: Compiled;
  scenario?: Scenario | null;
  policy?: Policy;
  /** The calls that its journal holds already. */
  calls?: number;
  /** Of the scenario's files, or of a damaged journal that it is forked from. */
  warnings?: string[];
  /** Why a resume goes on in a new folder. */
  notice?: string;
}

/** How a run is shown and stopped. Beyond the library's options, it has what only the command line asks for. */
export interface Watch extends LiveOptions, Listeners, Pick<RunServices, 'person' | 'observers'> {
  /** Is handed a way to see how a scenario stands. */
  onScenario?: (look: () => ScenarioReport) => void;
}

/** Is shown a run before it begins, and says how it wants to watch it. */
export type Watcher = (run: RunPreview) => Promise<Watch>;

/** A run that waits to be started. */
export type Launch = (watcher?: Watcher) => Promise<RunResult>;

export function servicesFor({ signal, jobs, retries, serverMoved, person, observers }: Watch): RunServices {
  return { signal, jobs, retries, serverMoved, person, observers };
}
