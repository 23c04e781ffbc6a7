import { toMermaid } from '../../compiler/mermaid.js';
import { compileFor } from '../../runs/start.js';
import { Output } from '../output.js';
import type { PlanFlags } from './check.js';

export default function graph(plan: string, flags: PlanFlags): undefined {
  // The topology does not depend on the model, so a plan that leaves it to --model has one too.
  const mermaid = toMermaid(compileFor({ plan, params: flags.set, model: flags.model ?? 'test' }).plan);
  new Output(flags).result({ mermaid }, () => mermaid);
}
