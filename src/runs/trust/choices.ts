// What was chosen for a run or a sweep outside its plan, in the form in which a command gives it.

import { resolve } from 'node:path';
import { SimAgentError } from '../../base/errors.js';
import type { Json } from '../../base/json.js';
import { shellWord } from '../../base/shell.js';
import type { StartEvent } from '../../journal/events.js';
import type { Policy } from '../../journal/format.js';
import { withModulePath } from '../../models/providers/providers.js';
import { portablePath } from '../../syntax/sources.js';

/** By the names of the library's options. A model that is no string is not recorded, so it is always the user's. */
export interface Chosen {
  params?: Record<string, Json>;
  model?: unknown;
  driverModel?: string;
  roundup?: string;
  policy?: Policy;
  image?: string | null;
}

export interface Choice {
  /** Two choices with one name set the same thing. */
  name: string;
  option: string;
  /** As they are typed. */
  flags: string;
}

export function describeChosen(
  run: Pick<StartEvent, 'set' | 'scenario' | 'policy' | 'image'> & Pick<Chosen, 'model'>,
): Chosen {
  const { set, model, scenario, policy, image } = run;
  return { params: set, model, driverModel: scenario?.models.driver, roundup: scenario?.models.roundup, policy, image };
}

/** `base` is the folder from which the files of function models are named. */
export function listChoices({ params = {}, model, driverModel, roundup, policy, image }: Chosen, base = '.'): Choice[] {
  const fromHere = (text: unknown): string | undefined =>
    typeof text === 'string' ? withModulePath(text, (path) => portablePath('.', resolve(base, path))) : undefined;
  return [
    ...Object.entries(params).flatMap(([name, value]) =>
      makeChoice('params', '--set', `${name}=${typeof value === 'string' ? value : JSON.stringify(value)}`, name),
    ),
    ...makeChoice('model', '--model', fromHere(model)),
    ...makeChoice('driverModel', '--driver-model', fromHere(driverModel)),
    ...makeChoice('roundup', '--roundup', fromHere(roundup)),
    ...makeChoice('policy', '--policy', policy),
    ...makeChoice('image', '--image', image),
  ];
}

/** None, without a value. */
export function makeChoice(option: string, flag: string, value: string | null | undefined, part = ''): Choice[] {
  return typeof value === 'string' ? [{ name: `${flag} ${part}`, option, flags: `${flag} ${shellWord(value)}` }] : [];
}

/** A resume takes a choice only to confirm it. The image is held to the record together with the sandbox. */
export function requireSameChoices(given: Chosen, recorded: Chosen, base: string): void {
  const known = listChoices(recorded, base);
  const other = listChoices({ ...given, image: null }).find(({ flags }) => !known.some((each) => each.flags === flags));
  if (!other) return;
  const began = known.find(({ name }) => name === other.name)?.flags ?? `no ${other.name.trim()}`;
  throw new SimAgentError(
    `A resume cannot change the ${other.option}. The record has ${began}, so leave out ${other.flags}, or fork it.`,
  );
}
