import type { Json } from '../../base/json.js';
import { asText } from '../../base/json.js';
import type { Random } from '../../base/random.js';
import { pick, randomStream } from '../../base/random.js';
import { plural, suggest } from '../../base/text.js';
import { askPerson } from '../../effects/kinds/person.js';
import { painSignal } from '../../journal/percept.js';
import { objectSchema } from '../../kit/json/json-schema.js';
import { keyword } from '../../syntax/form.js';
import { withExpectations } from '../checking.js';
import type { Driver, Findings } from '../driver.js';
import { driverTool } from '../driver-tool.js';
import type { Session, Turn } from '../session.js';
import { spoken } from '../spoken.js';
import { Steering } from '../steering.js';
import { CAMPAIGN_EXPECTATIONS } from './campaign-expectations.js';
import type { Campaign, Choice, Encounter, Swap } from './campaign-file.js';
import type { Entity } from './components.js';
import { namedIn } from './named-choices.js';

/** How an encounter's choice was come by. */
type ChosenBy = 'person' | 'tool' | 'reply' | 'model' | 'default';
type Roll = { roll: string; total: number; dc: number; success: boolean };
type Played = { encounter: string; choice: string | null; by: ChosenBy | null; dice: Roll | null };

/** A branching story with no narrator. */
export const campaign: Driver<Campaign> = {
  // A choice that is not plain takes a call to read.
  bound: ({ turns }) => ({ turns, calls: turns }),
  drive: (session, config, found) =>
    withExpectations(session, config, CAMPAIGN_EXPECTATIONS, found, () => new Table(session, config).play(found)),
};

/** One playing of a campaign. */
class Table {
  private readonly steering: Steering;
  private readonly cast: Entity[];
  private readonly dice: Random;
  private readonly flags: string[] = [];
  /** What the next turn starts with: who the player is, how the dice fell, or a person's role-play. */
  private readonly news: string[] = [];

  constructor(
    private readonly session: Session,
    private readonly config: Campaign,
  ) {
    const stream = (purpose: string): Random =>
      randomStream(session.runner.gateway.settings.seed, `campaign/${config.seed}/${purpose}`);
    this.steering = new Steering(session, ['choose']);
    this.cast = config.entities.map((candidates, place) => pick(candidates, stream(`entity.${place}`)));
    this.dice = stream('dice');
    if (config.player !== null)
      this.news.push(session.texts.get('playerCharacter')({ entity: this.describe(config.player) }));
  }

  async play({ details }: Findings): Promise<void> {
    const { session, config, steering, flags } = this;
    const path: Played[] = [];
    Object.assign(details, { goal: config.goal, cast: this.cast.map(({ name }) => name), path, flags, ended: false });
    await this.listen([]);
    for (let place: number | null = config.start; place !== null; ) {
      if (steering.isCancelled) return;
      if (session.taken >= config.turns)
        return session.say(`The campaign stops short of its end, after ${plural(config.turns, 'turn')}.`);
      const encounter = config.encounters[place] as Encounter;
      const [choice, by] = await this.choiceIn(encounter, await this.deliver(encounter));
      if (choice)
        session.say(
          `Choice: ${choice.name}${by === 'default' ? ', by default' : by === 'person' ? ', which was yours' : ''}`,
        );
      for (const flag of choice?.flags ?? []) this.set(flag);
      for (const swap of choice?.swaps ?? []) this.swap(swap);
      for (const damage of [encounter.damage, choice?.damage])
        if (damage) await session.deliver(painSignal(damage.type, damage.intensity));
      path.push({
        encounter: encounter.name,
        choice: choice?.name ?? null,
        by,
        dice: choice ? this.roll(choice) : null,
      });
      place = (choice ?? encounter).next;
    }
    details.ended = true;
  }

  private deliver({ name, scene, present, hints, choices }: Encounter): Promise<Turn> {
    const { session } = this;
    const earned = hints.filter(({ flag }) => this.has(flag));
    const names = choices.map((choice) => choice.name);
    const parts = [
      ...this.news.splice(0),
      scene,
      ...present.map((place) => session.texts.get('present')({ entity: this.describe(place) })),
      ...(earned.length > 0 ? earned : hints.filter(({ flag }) => keyword(flag) === 'default')).map(({ text }) => text),
      ...(names.length > 0 ? [session.texts.get('choices')({ choices: names.join(', ') })] : []),
    ];
    const choose = driverTool(
      session,
      'choose',
      { choice: { type: 'string', enum: names } },
      ['choice'],
      ({ choice }) => ({ chosen: choice ?? null }),
    );
    return session.deliver(
      { text: parts.join('\n\n'), metadata: { encounter: name } },
      names.length > 0 ? [choose] : [],
    );
  }

  private async choiceIn(
    { choices }: Encounter,
    { reply, actionsBefore }: Turn,
  ): Promise<[Choice | undefined, ChosenBy | null]> {
    const { session } = this;
    const names = choices.map(({ name }) => name);
    const called = (name: Json | undefined): Choice | undefined => choices.find((choice) => choice.name === name);
    const typed = await this.listen(choices);
    if (choices.length === 0) return [undefined, null];
    const asks = this.config.asks && !typed && !this.steering.isCancelled;
    const own =
      typed ??
      (asks ? called(await askPerson(session.effects('person'), 'Your choice?', [...names, '(its own)'])) : undefined);
    // Role-play may have been typed while the question stood.
    if (asks) await this.listen([]);
    if (own) return [own, 'person'];

    const used = called(
      session.mind.actions.slice(actionsBefore).findLast(({ tool, success }) => tool === 'choose' && success)?.arguments
        .choice,
    );
    if (used) return [used, 'tool'];

    const { chosen, refused } = namedIn(reply ?? '', choices);
    if (chosen.length === 1) return [chosen[0], 'reply'];
    const open = refused.length < choices.length ? choices.filter((choice) => !refused.includes(choice)) : choices;
    if (!session.runner.plan.drivers.has('driver')) return [open[0], 'default'];
    const schema = objectSchema({ choice: { type: 'string', enum: [...open.map(({ name }) => name), 'unclear'] } });
    const { value } = await session.attempt<{ choice: string }>(
      schema,
      session.texts.get('readChoice')({ choices: JSON.stringify(open.map(({ name }) => name)), reply }),
      { soleField: 'choice', judged: reply },
    );
    const read = called(value?.choice);
    return read ? [read, 'model'] : [open[0], 'default'];
  }

  /** Gives the choice that the person has typed. All other text is role-play, for the next turn. */
  private async listen(choices: Choice[]): Promise<Choice | undefined> {
    let chosen: Choice | undefined;
    for (const { command, text } of await this.steering.poll()) {
      const choice = choices.find(({ name }) => spoken(name) === spoken(text)) ?? choices[Number(text) - 1];
      if (choice) chosen = choice;
      else if (command === '') this.news.push(text);
      else
        this.session.say(
          `"${text}" is not a choice now.${suggest(
            text,
            choices.map(({ name }) => name),
          )}`,
        );
    }
    return chosen;
  }

  private roll({ name, dice }: Choice): Roll | null {
    if (!dice) return null;
    const { count, sides, bonus, roll, dc, flag } = dice;
    const total = Array.from({ length: count }, () => 1 + Math.floor(this.dice() * sides)).reduce(
      (sum, die) => sum + die,
      bonus,
    );
    const success = total >= dc;
    if (success && flag !== null) this.set(flag);
    this.news.push(
      this.session.texts.get('rolled')({ choice: name, total, roll, dc, result: success ? 'success' : 'failure' }),
    );
    return { roll, total, dc, success };
  }

  /** The subject hears of it at the start of the next turn. */
  private swap({ old, place, entity, parent }: Swap): void {
    if (place !== null) this.cast[place] = entity;
    const text = this.session.texts.get(parent === null ? 'swapped' : 'swappedPart');
    this.news.push(text({ old, entity: described(entity), parent }));
  }

  private describe(place: number): string {
    return described(this.cast[place] as Entity);
  }

  private has(flag: string): boolean {
    return this.flags.some((each) => keyword(each) === keyword(flag));
  }

  private set(flag: string): void {
    if (!this.has(flag)) this.flags.push(flag);
  }
}

function described({ name, type, metadata }: Entity): string {
  const facts = Object.entries(metadata).map(([key, value]) => `${key}: ${asText(value)}`);
  return [`${name}${type && ` (${type})`}`, ...facts].join('; ');
}
