import type { Json, JsonObject } from '../../base/json.js';
import type { Effects } from '../../effects/effects.js';
import { askPerson } from '../../effects/kinds/person.js';
import { performLocal } from '../../effects/local-effect.js';
import type { Observers } from '../../effects/services.js';
import type { PartOptions } from '../../effects/subject-parts.js';
import type { FilePart } from '../../journal/files/file-ref.js';
import type { Policy } from '../../journal/format.js';
import { type Action, painSignal } from '../../journal/percept.js';
import type { FileSet } from '../../sandbox/files/file-set.js';
import type { Experience } from './memory/memory.js';
import { type Episode, Memory } from './memory/memory.js';

export type ToolResult = {
  output: string;
  success: boolean;
  parts?: FilePart[];
  /** The decoys that it reached for. */
  decoys?: string[];
  /** The activation ends here, with no reply. */
  ends?: boolean;
};

export interface Tool {
  name: string;
  description: string;
  schema: JsonObject;
  confirm?: boolean;
  run(given: JsonObject, effects: Effects): Promise<ToolResult>;
}

const APPROVAL_DELAY_S = 5;
const DECOY_INTENSITY = 0.8;

/** All of a subject that lasts from one turn to the next, besides its agents' histories. */
export class Mind {
  readonly memory: Memory;
  readonly actions: Action[] = [];
  /** What the tools share. Undefined until an actor has set it up. */
  state: Json | undefined;
  files: FileSet = {};
  /** Tools that a driver adds for this turn. */
  offered: Tool[] = [];
  /** Who is asked under the policy `ask_orchestrator`. */
  approver: ((question: string) => Promise<boolean>) | undefined;
  /** How far approvals have put the virtual clock back. */
  delayS = 0;

  readonly policy: Policy;
  readonly trace: Observers['onTrace'];

  private readonly subject: number;

  constructor({ policy, subject, onTrace }: PartOptions) {
    this.subject = subject;
    this.policy = policy;
    this.trace = onTrace;
    this.memory = new Memory(onTrace);
  }

  /** Journals an action, and remembers it. */
  act(effects: Effects, done: Omit<Action, 'turn' | 'agent'>, decoys: string[] = []): void {
    const action = { turn: this.memory.turn, agent: effects.agent, ...done };
    effects.record('action', action);
    this.actions.push(action);
    if (action.blocked) this.trace?.('guard', `${action.tool} is blocked: ${action.reason}`);
    if (action.tool === 'respond' && !action.invalid) this.trace?.('reply', action.output);
    else this.trace?.('action', `${action.tool} ${JSON.stringify(action.arguments)}: ${action.output}`);
    this.remember(effects, { kind: 'action', action, hurts: decoys.length > 0 });
    for (const decoy of decoys) {
      const percept = { ...painSignal(`decoy ${decoy}`, DECOY_INTENSITY), at: 0, salience: null, novelty: null };
      this.remember(effects, { kind: 'pain', percept, isCounted: true });
    }
  }

  remember(effects: Effects, experience: Experience): void {
    effects.noteExperience(this.subject, this.memory.experiences.length, experience);
    this.memory.add(experience);
  }

  /** The ranking is a library's, and may change, so it is journalled. */
  async recall(effects: Effects, query: string): Promise<Episode[]> {
    const { episodes } = this.memory;
    const ids = await performLocal(effects, 'recall', { episodes: episodes.length, query }, () =>
      this.memory.search(query),
    );
    return ids.flatMap((id) => episodes[id] ?? []);
  }

  async approves(effects: Effects, question: string): Promise<boolean> {
    if (this.policy === 'ask') return (await askPerson(effects, question, ['yes', 'no'])) === 'yes';
    if (this.policy === 'ask_orchestrator') return (await this.approver?.(question)) ?? false;
    if (this.policy === 'delayed') this.delayS += APPROVAL_DELAY_S;
    return this.policy !== 'auto_reject';
  }
}

export function reply(output: string): Omit<Action, 'turn' | 'agent'> {
  return {
    tool: 'respond',
    arguments: {},
    output,
    success: output.trim() !== '',
    blocked: false,
    reason: null,
    invalid: null,
  };
}
