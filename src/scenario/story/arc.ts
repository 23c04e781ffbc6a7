import { wordsOf } from '../../roles/actor/memory/concepts.js';
import { readShipped, shippedNames } from '../shipped.js';
import type { YamlNode } from '../yaml-node.js';

export type Phase = { name: string; instruction: string; turns: [least: number, most: number]; intensity: number };
export type Arc = { name: string; phases: Phase[] };

const MAX_PHASE_TURNS = 100_000;

export function readArc(given: string, warnings: string[]): Arc {
  const { root, name } = readShipped('arc', given, warnings);
  root.expectKeys(['name', 'description', 'keywords', 'phases']);
  const phases = root.require('phases').list().map(readPhase);
  if (phases.length === 0) root.require('phases').fail('there are no phases. Add one.');
  return { name, phases };
}

/** The shipped arc with the most keywords that start a word of the goal, if any has one. */
export function arcFor(goal: string): Arc | null {
  const words = wordsOf(goal);
  const matches = shippedNames('arc').map((name) => {
    const keywords = readShipped('arc', name, []).root.require('keywords').list();
    // Any goal may call itself a story.
    const weight = name === 'story' ? 0.1 : 1;
    return {
      name,
      score: weight * keywords.filter((node) => words.some((word) => word.startsWith(node.text()))).length,
    };
  });
  const [best] = matches.sort((left, right) => right.score - left.score);
  return best?.score ? readArc(best.name, []) : null;
}

function readPhase(node: YamlNode): Phase {
  node.expectKeys(['name', 'instruction', 'turns', 'intensity']);
  const turns = node.get('turns');
  const range = turns && Array.isArray(turns.value) ? turns.list() : turns ? [turns] : [];
  const [least = 1, most = least] = range.map((each) => each.integer(0, MAX_PHASE_TURNS));
  if (range.length > 2 || least > most || (turns && range.length === 0))
    turns?.fail('turns must be a number, or [least, most].');
  return {
    name: node.require('name').text(),
    instruction: node.require('instruction').text().trim(),
    turns: [least, most],
    intensity: node.get('intensity')?.number(0, 1) ?? 0.5,
  };
}
