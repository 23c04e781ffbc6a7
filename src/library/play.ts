import { SimAgentError } from '../base/errors.js';
import type { Scenario } from '../journal/events.js';
import type { RunResult } from '../records/runs/result.js';
import type { Watcher } from '../runs/watch.js';
import { loadScenario, scenarioOf } from '../scenario/load.js';
import { arcFor, readArc } from '../scenario/story/arc.js';
import type { Story } from '../scenario/story/story.js';
import { DRAFTED_TURNS } from '../scenario/story/story.js';
import type { DriveOptions } from './drive.js';
import { drive } from './drive.js';

export interface PlayOptions extends DriveOptions {
  /** The path of a campaign. Without one, a narrator tells a story. */
  campaign?: string;
  /** A campaign's folder of components. The default is `components`, beside its file. */
  components?: string;
  /** What a story is for. */
  goal?: string;
  /** A ready arc's name, or a file. */
  arc?: string;
  /** @internal A person makes each choice of a campaign. */
  choose?: boolean;
}

export function playPlan(options: PlayOptions, watcher?: Watcher): Promise<RunResult> {
  const warnings: string[] = [];
  const scenario =
    options.campaign === undefined ? storyFrom(options, warnings) : campaignFrom(options.campaign, options, warnings);
  return drive(scenario, options, watcher, warnings);
}

function storyFrom({ goal, arc: given, turns, choose, components }: PlayOptions, warnings: string[]): Scenario {
  if (choose || components !== undefined)
    throw new SimAgentError('--choose and --components are for a campaign. Give its file, or leave them out.');
  if (goal === undefined) throw new SimAgentError('Give play a campaign file, or a --goal for a narrator.');
  const arc = given === undefined ? arcFor(goal) : readArc(given, warnings);
  const longest = arc?.phases.reduce((sum, phase) => sum + phase.turns[1], 0) ?? DRAFTED_TURNS;
  return scenarioOf('story', goal, { goal, arc, turns: Math.min(turns ?? longest, longest) } satisfies Story);
}

function campaignFrom(
  file: string,
  { goal, arc, turns, components, choose = false }: PlayOptions,
  warnings: string[],
): Scenario {
  if (goal !== undefined || arc !== undefined)
    throw new SimAgentError('A campaign has no narrator. Leave out --goal and --arc, or the file.');
  const scenario = loadScenario(file, warnings, components);
  if (scenario.driver !== 'campaign')
    throw new SimAgentError(`${file} is a scripted scenario, not a campaign. Run it with "sim-agent test".`);
  return { ...scenario, config: { ...scenario.config, asks: choose, ...(turns !== undefined && { turns }) } };
}
