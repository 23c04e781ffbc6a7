import { chief, critic } from './gate.js';
import type { Role } from './kit/definition.js';
import { simulation } from './simulation/simulation.js';
import { worker } from './worker/worker.js';

export const ROLES = { worker, critic, chief, simulation } satisfies Record<string, Role>;
