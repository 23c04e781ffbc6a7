import { basename } from 'node:path';
import { asText } from '../base/json.js';
import type { Policy } from '../journal/format.js';
import { POLICIES } from '../journal/format.js';
import { isPain, type Percept, SOURCES } from '../journal/percept.js';
import type { Expected } from './read-expectations.js';
import { readExpectations, readTurnExpectations } from './read-expectations.js';
import type { YamlNode } from './yaml-node.js';

/** A scenario file, as a journal holds it. */
export type Script = {
  policy: Policy | null;
  name: string;
  timing: 'step_based' | 'relative';
  percepts: Percept[];
} & Expected;

export const PAYLOADS: Record<Percept['source'], string> = {
  cli: 'cli_input',
  transcript: 'transcript_chunk',
  vision: 'detections',
  comms: 'content',
  proprioception: 'content',
};

export function readScript(root: YamlNode, file: string): Script {
  root.expectKeys(['name', 'description', 'timing', 'policy', 'percepts', 'expectations']);
  const read: { percept: Percept; node: YamlNode }[] = [];
  // Maxim's idle percept is a step in which nothing is sensed.
  for (const node of root.require('percepts').list())
    if (node.get('source')?.text().trim().toLowerCase() !== 'idle')
      read.push({ percept: readPercept(node, read.at(-1)?.percept.at ?? -1), node });
  if (read.length === 0) root.require('percepts').fail('there are no percepts. Add one.');
  read.sort((left, right) => left.percept.at - right.percept.at);
  const { expectations, unchecked } = readExpectations(root);
  return {
    name: root.get('name')?.text() ?? basename(file).replace(/\.ya?ml$/i, ''),
    timing: root.get('timing')?.choice(['step_based', 'relative']) ?? 'step_based',
    policy: root.get('policy')?.choice(POLICIES.filter((policy) => policy !== 'ask_orchestrator')) ?? null,
    percepts: read.map(({ percept }) => percept),
    expectations: [...expectations, ...read.flatMap(({ node }, at) => readTurnExpectations(node, at + 1))],
    unchecked,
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
