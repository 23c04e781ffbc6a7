import { isPain } from '../memory/percept.js';
import { withExpectations } from './checking.js';
import type { Driver } from './driver.js';
import { EXPECTATIONS } from './expectations.js';
import type { Script } from './script-file.js';

export const script: Driver<Script> = {
  bound: ({ percepts, expectations }) => ({
    turns: percepts.filter((percept) => !isPain(percept)).length,
    calls: expectations.filter(({ type }) => type === 'judge').length,
  }),

  drive: (stage, { percepts, expectations }, found) =>
    withExpectations(stage, expectations, EXPECTATIONS, found, async () => {
      for (const percept of percepts) await stage.deliver(percept);
    }),
};
