import { dirname, join } from 'node:path';
import type { Scenario } from '../journal/events.js';
import { readCampaign } from './campaign/campaign-file.js';
import { Components } from './campaign/components.js';
import { readScript } from './script-file.js';
import { readYaml } from './yaml-node.js';

export function scenarioOf(driver: string, name: string, config: Scenario['config']): Scenario {
  return { driver, name, config, models: {}, memory: [], findings: [] };
}

/** A scenario file or a campaign, as a run takes it. It throws at the first error, with its line. */
export function loadScenario(
  file: string,
  warnings: string[],
  components?: string,
  root = readYaml(file, warnings),
): Scenario {
  if (root.get('campaign') && !root.get('percepts')) {
    const config = readCampaign(root, new Components(components ?? join(dirname(file), 'components'), warnings));
    return scenarioOf('campaign', config.name, config);
  }
  const config = readScript(root, file);
  return scenarioOf('script', config.name, config);
}
