import type { Policy } from '../journal/format.js';
import type { Observers } from './services.js';

export interface PartOptions {
  /** How approvals are settled. */
  policy: Policy;
  /** Which of a run's subjects this is, from 1. */
  subject: number;
  onTrace?: Observers['onTrace'];
}

export type PartClass<Part> = new (options: PartOptions) => Part;

/** What the agents of a plan share from turn to turn, such as the actors' memory. A part is made when it is first used. */
export class SubjectParts {
  private readonly parts = new Map<PartClass<unknown>, unknown>();

  constructor(private readonly options: PartOptions = { policy: 'auto_reject', subject: 1 }) {}

  get<Part>(kind: PartClass<Part>): Part {
    if (!this.parts.has(kind)) this.parts.set(kind, new kind(this.options));
    return this.parts.get(kind) as Part;
  }

  ifUsed<Part>(kind: PartClass<Part>): Part | undefined {
    return this.parts.get(kind) as Part | undefined;
  }
}
