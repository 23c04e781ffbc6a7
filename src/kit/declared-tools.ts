import type { Field } from '../syntax/fields.js';

/** A plan's `(tool …)`, `(mcp …)` and `(state-file …)`. The agent that uses one reads it, since its hook may ask that agent's model. */
export class DeclaredTools {
  private readonly fields: Field[];
  private readonly byName: Map<string, Field>;
  private readonly used = new Set<string>();
  private isStateUsed = false;

  constructor(
    tools: Field[] = [],
    private readonly stateField?: Field,
    servers: Field[] = [],
  ) {
    this.fields = [...tools, ...servers];
    this.byName = new Map(this.fields.map((field) => [field.values[0]?.text ?? '', field]));
  }

  get names(): string[] {
    return [...this.byName.keys()];
  }

  /** Whether an agent uses a `(tool …)`, which is a hook. */
  get hasHooks(): boolean {
    return [...this.used].some((name) => this.byName.get(name)?.name === 'tool');
  }

  use(name: string): Field | undefined {
    this.used.add(name);
    return this.byName.get(name);
  }

  useState(): Field | undefined {
    this.isStateUsed = true;
    return this.stateField;
  }

  /** Reports what no agent uses, since nothing has checked that. */
  checkUse(): void {
    const seen = new Set<string>();
    for (const field of this.fields) {
      const name = field.at(0).word()?.text ?? '';
      if (seen.has(name)) field.error(`The tool "${name}" is declared twice. Rename one.`);
      else if (!this.used.has(name))
        field.diagnostics.warn(field.form, `No actor has the tool "${name}". Add it to some (tools …), or remove it.`);
      seen.add(name);
    }
    if (!this.isStateUsed)
      this.stateField?.error('The state is for the tools of an actor, and this plan has none. Remove it.');
  }
}
