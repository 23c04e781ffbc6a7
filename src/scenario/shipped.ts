import { existsSync, readdirSync } from 'node:fs';
import { basename, extname, join } from 'node:path';
import { SimAgentError } from '../base/errors.js';
import { PACKAGE_ROOT } from '../base/package.js';
import { suggest } from '../base/text.js';
import { keyword } from '../syntax/form.js';
import type { YamlNode } from './yaml-node.js';
import { readYaml } from './yaml-node.js';

export const DRIVERS_FOLDER = join(PACKAGE_ROOT, 'plans/drivers');

export function shippedNames(kind: 'persona' | 'arc'): string[] {
  return readdirSync(join(DRIVERS_FOLDER, `${kind}s`))
    .map((file) => basename(file, '.yaml'))
    .sort();
}

/** A persona or an arc: one that is shipped, by its name, or else a user's file. */
export function readShipped(
  kind: 'persona' | 'arc',
  given: string,
  warnings: string[],
): { root: YamlNode; name: string } {
  const names = shippedNames(kind);
  const shipped = names.find((name) => keyword(name) === keyword(given.trim()));
  if (!shipped && !existsSync(given) && !/[./\\]/.test(given))
    throw new SimAgentError(`There is no ${kind} "${given}".${suggest(given, names)} Or name a YAML file.`);
  const file = shipped ? join(DRIVERS_FOLDER, `${kind}s`, `${shipped}.yaml`) : given;
  const root = readYaml(file, warnings);
  return { root, name: root.get('name')?.text() ?? basename(file, extname(file)) };
}
