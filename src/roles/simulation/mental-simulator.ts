import * as z from 'zod/mini';
import { SimAgentError } from '../../base/errors.js';
import { type Json, roundFloatNoise } from '../../base/json.js';
import { type Assessment, assess, MAX_STEPS, type SimulationStep, STEP_SHAPE, stepSchema } from './assess.js';

type Simulation = { id: string; name: string; context: Json } & Assessment;

interface SimulatorStats {
  total: number;
  byState: Record<Assessment['state'], number>;
  meanConfidence: number;
  meanRisk: number;
}

interface StoredSimulation {
  name: string;
  context: Json;
  planned: SimulationStep[];
  assessment: Assessment;
}

/** The engine of the simulation role, for use without a plan. */
export class MentalSimulator {
  private readonly entries = new Map<string, StoredSimulation>();

  /** Returns the new simulation's id. */
  create({ name, context = null }: { name: string; context?: Json }): string {
    const id = `sim_${this.entries.size + 1}`;
    this.entries.set(id, { name, context, planned: [], assessment: { ...assess([]), state: 'pending' } });
    return id;
  }

  addStep(id: string, step: SimulationStep): void {
    const { planned } = this.pending(id, 'take a step');
    if (!stepSchema(z).safeParse(step).success)
      throw new SimAgentError(`A step of the simulation ${id} must be ${STEP_SHAPE}.`);
    if (planned.length === MAX_STEPS)
      throw new SimAgentError(`The simulation ${id} has its limit of ${MAX_STEPS} steps. Create another.`);
    planned.push({ ...step });
  }

  /** Walks through the steps. */
  run(id: string): Simulation {
    const entry = this.pending(id, 'run');
    entry.assessment = assess(entry.planned);
    return this.assess(id);
  }

  abort(id: string): Simulation {
    this.entry(id).assessment.state = 'aborted';
    return this.assess(id);
  }

  /** The simulation as it stands. Its figures move only when it is run. */
  assess(id: string): Simulation {
    const { name, context, assessment } = this.entry(id);
    return { id, name, context, ...structuredClone(assessment) };
  }

  /** The completed simulations with the highest confidence. */
  mostFavorable(count = 5): Simulation[] {
    return this.inState('completed')
      .sort((left, right) => right.confidence - left.confidence)
      .slice(0, count);
  }

  /** The completed simulations with the highest risk. */
  riskiest(count = 5): Simulation[] {
    return this.inState('completed')
      .sort((left, right) => right.risk - left.risk)
      .slice(0, count);
  }

  /** The failed and the aborted simulations, newest first. */
  failed(count = 5): Simulation[] {
    return this.inState('failed', 'aborted').reverse().slice(0, count);
  }

  stats(): SimulatorStats {
    const all = [...this.entries.values()].map(({ assessment }) => assessment);
    const byState = { pending: 0, completed: 0, failed: 0, aborted: 0 };
    for (const { state } of all) byState[state] += 1;
    const mean = (figure: 'confidence' | 'risk'): number =>
      roundFloatNoise(all.reduce((sum, each) => sum + each[figure], 0) / Math.max(1, all.length));
    return { total: all.length, byState, meanConfidence: mean('confidence'), meanRisk: mean('risk') };
  }

  private inState(...states: Assessment['state'][]): Simulation[] {
    return [...this.entries]
      .filter(([, { assessment }]) => states.includes(assessment.state))
      .map(([id]) => this.assess(id));
  }

  private entry(id: string): StoredSimulation {
    const entry = this.entries.get(id);
    if (!entry) throw new SimAgentError(`There is no simulation "${id}". Use an id that create() returned.`);
    return entry;
  }

  private pending(id: string, action: string): StoredSimulation {
    const entry = this.entry(id);
    const { state } = entry.assessment;
    if (state !== 'pending')
      throw new SimAgentError(`The simulation ${id} is ${state}, so it cannot ${action}. Create another.`);
    return entry;
  }
}
