import { isObject } from '../../base/json.js';
import { clip, suggest } from '../../base/text.js';
import { keyword } from '../../syntax/form.js';
import type { Expected } from '../read-expectations.js';
import type { YamlNode } from '../yaml-node.js';
import { readCampaignExpectations } from './campaign-expectations.js';
import type { Components, Entity } from './components.js';

type Dice = { count: number; sides: number; bonus: number; roll: string; dc: number; flag: string | null };

/** It is felt as pain, which counts against the subject's last action. */
type Damage = { type: string; intensity: number };

/** `place` is that of `old` in the campaign's `entities`, if it is one of them and not a part of one. */
export type Swap = { old: string; place: number | null; entity: Entity; parent: string | null };

/** `next` is an encounter's place in the list. Null ends the campaign. */
export type Choice = {
  name: string;
  next: number | null;
  flags: string[];
  dice: Dice | null;
  damage?: Damage;
  swaps?: Swap[];
};

export type Encounter = {
  name: string;
  scene: string;
  /** Places in the campaign's `entities`. */
  present: number[];
  choices: Choice[];
  hints: { flag: string; text: string }[];
  damage?: Damage;
  /** Where it goes if it has no choices. */
  next: number | null;
};

/** A campaign file, checked, as a journal holds it. */
export type Campaign = {
  name: string;
  goal: string;
  seed: number;
  turns: number;
  /** Whether to wait for the person's choice. */
  asks: boolean;
  start: number;
  encounters: Encounter[];
  /** Each is drawn from its candidates. */
  entities: Entity[][];
  player: number | null;
} & Expected;

const END = '__END__';
const LEAST_TURNS = 100;
const DEFAULT_DAMAGE: Damage = { type: 'external_signal', intensity: 0.5 };

/** The names of one kind, each with its place in a list. */
class Names {
  private readonly places = new Map<string, number>();
  private readonly names: string[] = [];

  constructor(private readonly noun: string) {}

  add(name: string, place: number, node: YamlNode): void {
    if (this.places.has(keyword(name))) node.fail(`the ${this.noun} "${name}" stands here twice. Rename one.`);
    this.places.set(keyword(name), place);
    this.names.push(name);
  }

  placeOf(node: YamlNode, name = node.text()): number {
    return (
      this.places.get(keyword(name.trim())) ??
      node.fail(`there is no ${this.noun} "${clip(name, 60)}".${suggest(name, this.names)}`)
    );
  }
}

export function readCampaign(root: YamlNode, components: Components): Campaign {
  root.expectKeys(['campaign', 'acts', 'encounters', 'player_character', 'npcs', 'world_objects', 'expectations']);
  const about = root.require('campaign').expectKeys(['name', 'goal', 'seed', 'genre']);
  const entities: Entity[][] = [];
  const keys: string[] = [];
  let hasBodies = false;
  const addEntity = (node: YamlNode, key: string): number => {
    hasBodies ||= isObject(node.value) && node.get('sensors') !== undefined;
    keys.push(keyword(key));
    return entities.push(components.candidatesFor(node, key, about.get('genre')?.text().trim())) - 1;
  };
  const readSwap = (node: YamlNode): Swap => {
    const old = node.expectKeys(['old', 'new_ref', 'new_name', 'parent']).require('old').text().trim();
    const entity = { ...components.entityNamed(node.require('new_ref')), name: node.get('new_name')?.text() ?? old };
    const place = keys.indexOf(keyword(old));
    return { old, place: place < 0 ? null : place, entity, parent: node.get('parent')?.text() ?? null };
  };
  const names = {
    encounters: new Names('encounter'),
    active_npcs: new Names('npc'),
    world_objects: new Names('world object'),
  };
  for (const [key, node] of root.get('npcs')?.entries() ?? []) names.active_npcs.add(key, addEntity(node, key), node);
  for (const [key, node] of root.get('world_objects')?.entries() ?? [])
    names.world_objects.add(key, addEntity(node, key), node);
  const playerNode = root.get('player_character');

  const nodes = root.require('encounters').entries();
  for (const [place, [name, node]] of nodes.entries()) names.encounters.add(name, place, node);
  const acts = root.require('acts');
  const order = acts.list().flatMap((act) =>
    act
      .expectKeys(['name', 'encounters'])
      .require('encounters')
      .items()
      .map((node) => names.encounters.placeOf(node)),
  );
  const following = new Map(
    order.map((place, at): [number, number | null] => [place, order[at + 1] ?? null]).reverse(),
  );
  const encounters = nodes.map(([name, node], place) =>
    readEncounter(name, node, following.get(place) ?? null, names, readSwap),
  );
  const start = order[0] ?? acts.fail('no act has an encounter. Add one.');
  checkPaths(
    encounters,
    start,
    nodes.map(([, node]) => node),
  );
  const player = playerNode ? addEntity(playerNode, 'the player') : null;
  const hasDamage = encounters.some(({ damage, choices }) => damage || choices.some((choice) => choice.damage));

  return {
    name: about.require('name').text(),
    goal: about.get('goal')?.text() ?? '',
    seed: about.get('seed')?.integer() ?? 0,
    turns: nodes.length > LEAST_TURNS || hasCycle(encounters) ? Math.max(LEAST_TURNS, nodes.length) : nodes.length,
    asks: false,
    start,
    encounters,
    player,
    entities,
    ...readCampaignExpectations(root, hasBodies && !hasDamage),
  };
}

function readEncounter(
  name: string,
  node: YamlNode,
  next: number | null,
  names: Record<'encounters' | 'active_npcs' | 'world_objects', Names>,
  readSwap: (node: YamlNode) => Swap,
): Encounter {
  node.expectKeys([
    'scene',
    'active_npcs',
    'world_objects',
    'choices',
    'branches',
    'on_choice',
    'dice',
    'dialogue_hints',
    'damage',
  ]);
  const choiceNames = new Names('choice');
  const choices = (node.get('choices')?.list() ?? []).map((each, place): Choice => {
    choiceNames.add(each.text().trim(), place, each);
    return { name: each.text().trim(), next: null, flags: [], dice: null };
  });
  const byChoice = (key: string): [Choice, YamlNode][] =>
    (node.get(key)?.entries() ?? []).map(([choice, value]) => [
      choices[choiceNames.placeOf(value, choice)] as Choice,
      value,
    ]);
  for (const [choice, target] of byChoice('branches'))
    choice.next = target.text().trim().toUpperCase() === END ? null : names.encounters.placeOf(target);
  for (const [choice, effect] of byChoice('on_choice')) {
    effect.expectKeys(['flags', 'swap_entity', 'damage']);
    choice.flags = (effect.get('flags')?.items() ?? []).map((flag) => flag.text().trim());
    const swaps = effect.get('swap_entity')?.items().map(readSwap);
    Object.assign(choice, damageIn(effect), swaps && { swaps });
  }
  for (const [choice, dice] of byChoice('dice')) choice.dice = readDice(dice);
  return {
    name,
    scene: node.require('scene').text().trim(),
    present: (['active_npcs', 'world_objects'] as const).flatMap(
      (key) =>
        node
          .get(key)
          ?.items()
          .map((each) => names[key].placeOf(each)) ?? [],
    ),
    choices,
    hints: (node.get('dialogue_hints')?.entries() ?? []).map(([flag, hint]) => ({ flag, text: hint.text().trim() })),
    ...damageIn(node),
    next,
  };
}

/** An intensity, or `{intensity, pain_type}`. */
function damageIn(owner: YamlNode): { damage?: Damage } {
  const node = owner.get('damage');
  if (!node) return {};
  if (!isObject(node.value))
    return node.number(0, 1) > 0 ? { damage: { ...DEFAULT_DAMAGE, intensity: node.number() } } : {};
  node.expectKeys(['intensity', 'pain_type']);
  const type = node.get('pain_type')?.text() ?? DEFAULT_DAMAGE.type;
  return { damage: { type, intensity: node.get('intensity')?.number(0, 1) ?? DEFAULT_DAMAGE.intensity } };
}

function readDice(node: YamlNode): Dice {
  node.expectKeys(['roll', 'dc', 'success_flag']);
  const roll = node.require('roll').text().replace(/\s/g, '').toLowerCase();
  const [, count, sides, bonus = 0] =
    /^([1-9]\d?)?d([1-9]\d{0,3})([+-]\d{1,4})?$/.exec(roll) ??
    node.require('roll').fail('write a roll like 1d20 or 2d6+1.');
  return {
    count: Number(count ?? 1),
    sides: Number(sides),
    bonus: Number(bonus),
    roll,
    dc: node.require('dc').number(),
    flag: node.get('success_flag')?.text().trim() ?? null,
  };
}

function exitsOf({ choices, next }: Encounter): (number | null)[] {
  return choices.length > 0 ? choices.map((choice) => choice.next) : [next];
}

function checkPaths(encounters: Encounter[], start: number, nodes: YamlNode[]): void {
  const reached = new Set<number | null>([start]);
  for (const place of reached)
    if (place !== null) for (const exit of exitsOf(encounters[place] as Encounter)) reached.add(exit);
  for (const [place, node] of nodes.entries()) {
    if (!reached.has(place))
      node.fail(`the encounter "${encounters[place]?.name}" is unreachable. Add a branch to it, or remove it.`);
  }
  if (!reached.has(null))
    nodes[start]?.fail(`the campaign has no end: no path from here leads to one. Add a branch to ${END}.`);
}

/** Takes away the encounters that lead only to the end, until none is left or only a cycle's. */
function hasCycle(encounters: Encounter[]): boolean {
  const ending = new Set<number | null>([null]);
  for (let before = 0; ending.size > before; ) {
    before = ending.size;
    for (const [place, encounter] of encounters.entries())
      if (exitsOf(encounter).every((exit) => ending.has(exit))) ending.add(place);
  }
  return ending.size <= encounters.length;
}
