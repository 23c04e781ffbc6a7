import { existsSync, readdirSync, statSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { SimAgentError } from '../base/errors.js';
import { isObject } from '../base/json.js';
import { listAncestors } from '../base/paths.js';
import { leaveUnchecked, NO_COUNTERPART } from './read-expectations.js';
import { meantBy, readYaml, type YamlNode } from './yaml-node.js';

interface FoundScenarios {
  scenarios: { file: string; root: YamlNode }[];
  /** The files in a folder that are of another kind. */
  skipped: string[];
  /** What suites ask for that nothing here can check. */
  unchecked: string[];
}

/** The scenarios among some files, in the folders among them, and in the suites among those. */
export function findScenarios(paths: string[], warnings: string[]): FoundScenarios {
  const found: FoundScenarios = { scenarios: [], skipped: [], unchecked: [] };
  const seen = new Set<string>();
  const add = (file: string, how: 'named' | 'listed' | 'in a folder'): void => {
    // A suite often stands in one folder with the files that it lists.
    if (seen.has(resolve(file)) && how !== 'named') return;
    seen.add(resolve(file));
    const root = readYaml(file, warnings);
    const suite = isObject(root.value) && !root.get('percepts') ? root.get('suite') : undefined;
    if (suite) {
      for (const [metric, node] of suite.get('scoring')?.entries() ?? [])
        leaveUnchecked({ expectations: [], ...found }, node, `suite.scoring.${metric}`, NO_COUNTERPART);
      for (const entry of suite.require('scenarios').list()) add(listedFile(entry, file), 'listed');
    } else if (how !== 'in a folder' || isMeantAsScenario(root)) found.scenarios.push({ file, root });
    else {
      found.skipped.push(file);
      warnings.push(`${file}: warning: this is no scenario, campaign or suite, so it is skipped.`);
    }
  };
  for (const path of paths) {
    if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) add(path, 'named');
    else for (const file of yamlFilesIn(path)) add(file, 'in a folder');
  }
  if (found.scenarios.length === 0)
    throw new SimAgentError(
      `There is no scenario in ${paths.join(', ')}. A scenario has "percepts", and a campaign has "campaign".`,
    );
  return found;
}

function yamlFilesIn(folder: string): string[] {
  const names = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter(
    (name) => /\.ya?ml$/i.test(name) && !/(^|[\\/])(\.|(node_modules|journal|components)[\\/])/.test(name),
  );
  if (names.length === 0)
    throw new SimAgentError(`There is no .yaml file in ${folder}. Name a scenario, or a folder of them.`);
  return names.sort().map((name) => join(folder, name));
}

/** A scenario with a misspelt key has to be an error, since skipping it would let the rest pass. */
function isMeantAsScenario({ value }: YamlNode): boolean {
  return (
    isObject(value) &&
    Object.keys(value).some((key) => meantBy(key, ['percepts', 'campaign', 'encounters', 'expectations']))
  );
}

/** Maxim writes these paths from its project's root, so each folder above the suite is tried, and then the working one. */
function listedFile(entry: YamlNode, suite: string): string {
  const path = (isObject(entry.value) ? entry.require('path') : entry).text().trim();
  const file = [...listAncestors(resolve(suite)), ''].map((folder) => resolve(folder, path)).find(existsSync);
  return file
    ? relative('', file)
    : entry.fail(`there is no ${path} in this file's folder or above it. Check the path.`);
}
