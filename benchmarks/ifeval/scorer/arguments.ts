const isText = (value: unknown): value is string => typeof value === 'string' && value.trim() !== '';

/** One instruction's `kwargs`. A null is a missing argument, since Hugging Face's copy has one for each unused key. */
export class Arguments {
  private readonly kind: string;
  private readonly values: Record<string, unknown>;

  constructor(kind: string, values: Record<string, unknown>) {
    this.kind = kind;
    this.values = values;
  }

  readText(name: string): string {
    const value = this.values[name];
    return isText(value) ? value.trim() : this.refuse(name, 'some text');
  }

  readTexts(name: string): string[] {
    const value = this.values[name];
    const valid = Array.isArray(value) && value.length > 0 && value.every(isText);
    return valid ? value.map((text) => text.trim()) : this.refuse(name, 'a list of texts');
  }

  readCount(name: string): number {
    const value = this.values[name];
    const valid = typeof value === 'number' && Number.isInteger(value) && value >= 0;
    return valid ? value : this.refuse(name, 'a whole number');
  }

  readChoice<Choice extends string>(name: string, choices: readonly Choice[]): Choice {
    return choices.find((choice) => choice === this.values[name]) ?? this.refuse(name, `one of ${choices.join(', ')}`);
  }

  private refuse(name: string, expected: string): never {
    const value = this.values[name] ?? null;
    const found = value === null ? 'missing' : JSON.stringify(value);
    throw new Error(`${this.kind} needs ${name} to be ${expected}, but it is ${found}.`);
  }
}
