import { PLAN_FOLDER, PrivateCopy, type Workplace } from '../sandbox/programs/private-copy.js';
import type { EffectEnvironment } from './effect.js';
import type { Effects } from './effects.js';
import { orStop } from './local-effect.js';

/** A trial's programs and MCP commands share one copy, which is made for the first of them. */
export function openWorkplace(
  effects: Effects,
  { sweep, connections, scratch }: EffectEnvironment,
): Promise<Workplace> {
  const files = sweep?.programFiles;
  return orStop(effects, 'sandbox_error', async () =>
    files ? connections.of(files, () => new PrivateCopy(files, scratch)) : PLAN_FOLDER,
  );
}
