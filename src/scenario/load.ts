import type { Scenario } from '../journal/events.js';
import { readScript } from './script-file.js';
import { readYaml } from './yaml-node.js';

export function scenarioOf(driver: string, name: string, config: Scenario['config']): Scenario {
  return { driver, name, config, models: {}, memory: [] };
}

/** A scenario file as a run takes it. It throws at the first error, with its line. */
export function loadScenario(file: string, warnings: string[]): Scenario {
  const config = readScript(readYaml(file, warnings), file);
  return scenarioOf('script', config.name, config);
}
