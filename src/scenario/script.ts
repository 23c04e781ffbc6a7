import { isPain } from '../journal/percept.js';
import { withExpectations } from './checking.js';
import type { Driver } from './driver.js';
import { EXPECTATIONS, TURN_EXPECTATIONS } from './expectations.js';
import type { Script } from './script-file.js';

export const script: Driver<Script> = {
  bound: ({ percepts, expectations }) => ({
    turns: percepts.filter((percept) => !isPain(percept)).length,
    calls: expectations.filter(({ type }) => type === 'judge').length,
  }),

  drive: (session, config, found) =>
    withExpectations(session, config, { ...EXPECTATIONS, ...TURN_EXPECTATIONS }, found, async () => {
      for (const percept of config.percepts) await session.deliver(percept);
    }),
};
