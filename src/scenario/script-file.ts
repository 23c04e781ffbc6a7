import { readdirSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { SimAgentError } from '../base/errors.js';
import { asText } from '../base/json.js';
import type { Policy } from '../journal/format.js';
import { POLICIES } from '../journal/format.js';
import { isPain, type Percept, SOURCES } from '../journal/percept.js';
import { EXPECTATIONS, type Expectation } from './expectations.js';
import type { YamlNode } from './yaml-node.js';
import { meantBy } from './yaml-node.js';

/** A scenario file, as a journal holds it. */
export type Script = {
  policy: Policy | null;
  name: string;
  timing: 'step_based' | 'relative';
  percepts: Percept[];
  expectations: Expectation[];
};

export const PAYLOADS: Record<Percept['source'], string> = {
  cli: 'cli_input',
  transcript: 'transcript_chunk',
  vision: 'detections',
  comms: 'content',
  proprioception: 'content',
};

/** The YAML files among some paths, and in the folders among them. */
export function scenarioFiles(paths: string[]): string[] {
  return paths.flatMap((path) => {
    if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return [path];
    const names = readdirSync(path, { recursive: true, encoding: 'utf8' }).filter(
      (name) => /\.ya?ml$/i.test(name) && !/(^|[\\/])(\.|(node_modules|journal|components)[\\/])/.test(name),
    );
    if (names.length === 0)
      throw new SimAgentError(`There is no .yaml file in ${path}. Name a scenario, or a folder of them.`);
    return names.sort().map((name) => join(path, name));
  });
}

export function readScript(root: YamlNode, file: string): Script {
  root.expectKeys(['name', 'description', 'timing', 'policy', 'percepts', 'expectations']);
  for (const [key, node] of root.get('expectations') ? [] : root.entries()) {
    if (/^(expect$|expects|expected$|assert|checks?$)/i.test(key))
      node.warn(`"${key}" is ignored, so nothing is checked. Did you mean "expectations"?`);
  }
  const percepts: Percept[] = [];
  for (const node of root.require('percepts').list()) percepts.push(readPercept(node, percepts.at(-1)?.at ?? -1));
  if (percepts.length === 0) root.require('percepts').fail('there are no percepts. Add one.');
  return {
    name: root.get('name')?.text() ?? basename(file).replace(/\.ya?ml$/i, ''),
    timing: root.get('timing')?.choice(['step_based', 'relative']) ?? 'step_based',
    policy: root.get('policy')?.choice(POLICIES.filter((policy) => policy !== 'ask_orchestrator')) ?? null,
    percepts: percepts.sort((left, right) => left.at - right.at),
    expectations: root.get('expectations')?.list().map(readExpectation) ?? [],
  };
}

function readPercept(node: YamlNode, previousAt: number): Percept {
  node.expectKeys(['at', 'source', 'salience', 'novelty', 'metadata', ...Object.values(PAYLOADS)]);
  const source = node.get('source')?.choice(SOURCES) ?? 'cli';
  const payload = node.require(PAYLOADS[source]);
  const text = source === 'vision' ? asText(payload.value) : payload.text();
  const given = node.get('metadata');
  const metadata = { ...given?.map() };
  for (const key of ['scenario_tag', 'cluster', 'pain_type', 'intensity']) {
    const value = given?.get(key);
    if (value) metadata[key] = key === 'intensity' && isPain({ source, text }) ? value.number(0, 1) : value.value;
  }
  return {
    source,
    text,
    at: node.get('at')?.number() ?? previousAt + 1,
    salience: node.get('salience')?.number(0, 1) ?? null,
    novelty: node.get('novelty')?.number(0, 1) ?? null,
    metadata,
  };
}

function readExpectation(node: YamlNode): Expectation {
  const type = node.require('type').choice(Object.keys(EXPECTATIONS));
  const kinds = EXPECTATIONS[type]?.params ?? {};
  const nested = node.get('params')?.expectKeys(Object.keys(kinds));
  node.expectKeys(['type', 'description', 'params', ...Object.keys(kinds)]);
  // A condition that is ignored would let the expectation pass.
  for (const [key, value] of [...node.entries(), ...(nested?.entries() ?? [])]) {
    const isKnown = meantBy(key.replaceAll('-', '_'), Object.keys(kinds)) !== undefined;
    if (!isKnown && /contain|match|pattern|equal/i.test(key))
      value.warn(`"${key}" is ignored. The parameters of ${type} are: ${Object.keys(kinds).join(', ')}.`);
  }
  const params = Object.entries(kinds).flatMap(([name, kind]): [string, string | number][] => {
    const value = nested?.get(name) ?? (kind.endsWith('!') ? node.require(name) : node.get(name));
    if (!value) return [];
    if (kind.startsWith('number') || kind.startsWith('share'))
      return [[name, value.number(0, kind.startsWith('share') ? 1 : undefined)]];
    return [
      [
        name,
        kind === 'pattern'
          ? value.pattern()
          : kind === 'valence'
            ? value.choice(['positive', 'negative', 'neutral'])
            : value.text(),
      ],
    ];
  });
  return { type, description: node.get('description')?.text() ?? null, params: Object.fromEntries(params) };
}
