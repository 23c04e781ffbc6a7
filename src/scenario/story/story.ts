import { clip } from '../../base/text.js';
import { callModel, ModelConfig, refusalBy } from '../../effects/kinds/model.js';
import { objectSchema, STRING } from '../../kit/json/json-schema.js';
import { withPrompt } from '../../kit/prompt.js';
import type { Conversation } from '../../models/conversation.js';
import { extend } from '../../models/conversation.js';
import { withFindings } from '../drafting.js';
import type { Driver } from '../driver.js';
import type { Session } from '../session.js';
import { DRIVER_REPAIRS } from '../session.js';
import { Steering } from '../steering.js';
import type { Arc, Phase } from './arc.js';

export type Story = {
  goal: string;
  /** Null has the model draft one. */
  arc: Arc | null;
  turns: number;
};

type DraftedArc = { name: string; phases: { name: string; instruction: string; turns: number; intensity: number }[] };

const ARC_SCHEMA = objectSchema({
  name: STRING,
  phases: {
    type: 'array',
    minItems: 1,
    maxItems: 6,
    items: objectSchema({
      name: STRING,
      instruction: STRING,
      turns: { type: 'integer', minimum: 1, maximum: 5 },
      intensity: { type: 'integer', minimum: 0, maximum: 10 },
    }),
  },
});
/** As many as a drafted arc can have. */
export const DRAFTED_TURNS = 30;
// These three hold the narrator's prompt to a size, however long the story or a phase is.
const RECENT_EXCHANGES = 6;
const EXCHANGE_CHARACTERS = 1500;
const SUMMARY_CHARACTERS = 2000;

/** A narrator tells a story along an arc. */
export const story: Driver<Story> = {
  bound: ({ arc, turns }) => ({
    turns,
    calls:
      turns +
      Math.min(turns, (arc?.phases.length ?? 6) + Math.floor(turns / RECENT_EXCHANGES)) +
      (arc ? 0 : 1 + DRIVER_REPAIRS),
  }),

  async drive(session, { goal, arc: given, turns: mostTurns }, found) {
    const arc = given ?? (await draftArc(session, goal));
    const narrator = new StoryTeller(session, goal, found.findings);
    const played: { name: string; turns: number }[] = [];
    Object.assign(found.details, { goal, arc: arc.name, phases: played });

    for (const phase of arc.phases) {
      const [least, most] = phase.turns;
      const turns = least + Math.floor(session.effects('arc').random('turns')() * (most - least + 1));
      for (let turn = 1; turn <= turns; turn++) {
        if (session.taken >= mostTurns || !(await narrator.listen())) return;
        if (turn === 1) session.say(`Phase: ${phase.name}`);
        await narrator.tell(phase, turn, turns);
        played[played.length - Number(turn > 1)] = { name: phase.name, turns: turn };
      }
    }
  },
};

async function draftArc(session: Session, goal: string): Promise<Arc> {
  const { name, phases } = await session.require<DraftedArc>(ARC_SCHEMA, session.texts.get('draftArc')({ goal }));
  return {
    name: session.ownName(name, goal),
    phases: phases.map((phase, at) => ({
      name: session.ownName(phase.name, `phase ${at + 1}`),
      instruction: phase.instruction,
      turns: [phase.turns, phase.turns],
      intensity: phase.intensity / 10,
    })),
  };
}

class StoryTeller {
  private readonly steering: Steering;
  private summary = '';
  private recent: string[] = [];
  private guidance: string[] = [];

  constructor(
    private readonly session: Session,
    private goal: string,
    private readonly findings: string[],
  ) {
    this.steering = new Steering(session, ['new']);
  }

  /** Takes in what the person has typed, and says whether to go on. */
  async listen(): Promise<boolean> {
    for (const { command, text } of await this.steering.poll()) {
      if (command === '') this.guidance.push(this.session.texts.get('guidance')({ text }));
      else {
        this.goal = text || this.goal;
        this.session.say(`The goal is now: ${this.goal}`);
      }
    }
    return !this.steering.isCancelled;
  }

  async tell({ name, instruction, intensity }: Phase, turn: number, turns: number): Promise<void> {
    const { session } = this;
    const { texts } = session;
    if (this.recent.length >= (turn === 1 ? 1 : RECENT_EXCHANGES)) await this.compress();
    const system = withFindings(session, texts.get('narrator')({ goal: this.goal }), this.findings);
    const prompt = texts.get('narration')({ ...this.history(), turn, turns, phase: name, intensity, instruction });
    const scene = await this.ask(
      withPrompt(extend(null, { role: 'system', content: system }), [prompt, ...this.guidance.splice(0)].join('\n\n')),
    );
    const { reply } = await session.deliver({ text: scene, salience: intensity, metadata: { phase: name } });
    this.recent.push(
      texts.get('exchange')({ scene: clip(scene, EXCHANGE_CHARACTERS), reply: clip(reply ?? '', EXCHANGE_CHARACTERS) }),
    );
  }

  private async compress(): Promise<void> {
    this.summary = clip(
      await this.ask(withPrompt(null, this.session.texts.get('compression')(this.history()))),
      SUMMARY_CHARACTERS,
    );
    this.recent = [];
  }

  private history(): { summary: string; recent: string } {
    return { summary: this.summary || '-', recent: this.recent.join('\n\n') };
  }

  private async ask(conversation: Conversation): Promise<string> {
    const { text, refusal } = await callModel(
      this.session.effects('narrator'),
      new ModelConfig(this.session.model),
      conversation,
    );
    if (refusal !== undefined) throw refusalBy('(narrator)', refusal);
    return text.trim();
  }
}
