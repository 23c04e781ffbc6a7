/** The purpose of the calls that a hook makes with `ask`, or a program through its endpoint. */
export const ASK = 'ask';
/** No agent's name and no purpose has this in it. */
const INNER = '/@';

/**
 * The place of an effect in its run, like `Writer/2/sample.0/revise.1/model`: the agent, its activation, and the steps
 * that led to the effect. Seeds come from it, so it is part of the journal format.
 */
export class Key {
  private constructor(
    readonly text: string,
    readonly agent: string,
    readonly activation: number,
    /** What seeds are derived from. It differs from `text` only where a step stands in for another. */
    readonly seedText = text,
  ) {}

  static of(agent: string, activation: number): Key {
    return new Key(`${agent}/${activation}`, agent, activation);
  }

  static parse(text: string): Key {
    const [agent = '', activation = ''] = text.split('/', 2);
    return new Key(text, agent, Number.parseInt(activation, 10));
  }

  child(purpose: string, number?: number): Key {
    const step = number === undefined ? purpose : `${purpose}.${number}`;
    return new Key(`${this.text}/${step}`, this.agent, this.activation, `${this.seedText}/${step}`);
  }

  /** A step that does this one's work once more, with the same seeds. */
  standIn(purpose: string, number: number): Key {
    return new Key(this.child(purpose, number).text, this.agent, this.activation, this.seedText);
  }

  get parent(): Key {
    return new Key(this.text.slice(0, this.text.lastIndexOf('/')), this.agent, this.activation);
  }

  /** The key of the activation that this one belongs to. */
  get owner(): Key {
    return Key.of(this.agent, this.activation);
  }

  /** The steps alone, which are the same from one activation to the next. */
  get path(): string {
    const inner = this.text.lastIndexOf(INNER);
    return inner < 0 ? this.text.slice(this.owner.text.length) : this.text.slice(inner + 1).replace(/^[^/]*/, '');
  }

  /** The key of an activation in a plan that runs within this step, like `Panel/1/sample.0/@Judge.2`. */
  inner(agent: string, activation: number, hasSameSeeds = false): Key {
    const step = `${INNER}${agent}.${activation}`;
    const seedText = hasSameSeeds ? this.findSeedsBeside(agent, activation) : this.seedText + step;
    return new Key(this.text + step, this.agent, this.activation, seedText);
  }

  /** Those that an agent would have in the plan that this step belongs to. */
  private findSeedsBeside(agent: string, activation: number): string {
    const inner = this.seedText.lastIndexOf(INNER);
    return inner < 0 ? `${agent}/${activation}` : `${this.seedText.slice(0, inner)}${INNER}${agent}.${activation}`;
  }

  get isInner(): boolean {
    return this.text.includes(INNER);
  }

  /** The keys of the inner plans' activations that this one lies in, the outermost first. */
  listInner(): string[] {
    return [...this.text.matchAll(/\/@[^/]+/g)].map((step) => this.text.slice(0, step.index + step[0].length));
  }

  /** The agent that does the work, which is that of the innermost plan. */
  get doer(): { agent: string; activation: number } {
    const inner = this.text.lastIndexOf(INNER);
    if (inner < 0) return this;
    const [agent = '', activation = ''] = this.text.slice(inner + INNER.length).split(/[./]/, 2);
    return { agent, activation: Number(activation) };
  }

  /** Which of its own agent's samples this belongs to, even within an inner plan. */
  get outerSample(): number | undefined {
    const number = /^[^/]*\/\d+\/sample\.(\d+)\//.exec(this.text)?.[1];
    return number === undefined ? undefined : Number(number);
  }

  /** Whether a hook or a program asked for this effect. */
  get isAsked(): boolean {
    return this.text.includes(`/${ASK}.`);
  }

  /** The number of the step with this purpose, if the key has one. A first step may leave its 1 out. */
  numberOf(purpose: string): number | undefined {
    const steps = this.path.split('/').map((step) => step.split('.'));
    const step = steps.find(([name]) => name === purpose);
    return step && Number(step[1] ?? 1);
  }
}
