import type { Json } from '../../base/json.js';
import type { Effects } from '../../effects/effects.js';
import type { ModelConfig } from '../../effects/kinds/model.js';
import type { Conversation } from '../../models/conversation.js';
import type { Made } from '../../plan/plan.js';

/** An output, and the taints that it brings if it is the one that is kept. */
export interface Draft extends Omit<Made, 'output'> {
  value: Json;
  flaws: string[];
}

/** How a worker gets a draft from its model. */
export interface Drafter {
  calls: number;
  config: ModelConfig;
  draft(effects: Effects, conversation: Conversation): Promise<Draft>;
}
