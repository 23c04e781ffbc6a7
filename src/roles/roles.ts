import type { Role } from '../kit/definition.js';
import { actor } from './actor/actor.js';
import { chief, critic } from './gate.js';
import { loop } from './loop.js';
import { plan } from './plan.js';
import { program } from './program.js';
import { router } from './router.js';
import { search } from './search/search.js';
import { simulation } from './simulation/simulation.js';
import { vote } from './vote.js';
import { worker } from './worker/worker.js';

export const ROLES = {
  worker,
  critic,
  chief,
  simulation,
  vote,
  loop,
  router,
  search,
  actor,
  plan,
  program,
} satisfies Record<string, Role>;
