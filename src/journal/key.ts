/** The purpose of the calls that a hook makes with `ask`. */
export const ASK = 'ask';

/**
 * The place of an effect in its run, like `Writer/2/sample.0/revise.1/model`: the agent, its activation, and the steps
 * that led to the effect. Seeds come from this text, so it is part of the journal format.
 */
export class Key {
  private constructor(
    readonly text: string,
    readonly agent: string,
    readonly activation: number,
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
    return new Key(`${this.text}/${step}`, this.agent, this.activation);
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
    return this.text.slice(this.owner.text.length);
  }

  /** Whether a hook asked for this effect. */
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
