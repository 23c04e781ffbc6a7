import { scenarioOf } from '../../scenario/load.js';
import type { DriveFlags } from '../drive.js';
import { drive } from '../drive.js';

export default function chat(plan: string, flags: DriveFlags): Promise<number> {
  return drive(plan, scenarioOf('chat', 'chat', { turns: flags.turns ?? 100 }), flags);
}
