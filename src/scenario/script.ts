import { isPain } from '../memory/percept.js';
import { type Verdict, verdictIn, verdictSchema } from '../roles/kit/verdict.js';
import type { Driver } from './driver.js';
import { EXPECTATIONS, type Happened } from './expectations.js';
import type { Script } from './script-file.js';

export const script: Driver<Script> = {
  bound: ({ percepts, expectations }) => ({
    turns: percepts.filter((percept) => !isPain(percept)).length,
    calls: expectations.filter(({ type }) => type === 'judge').length,
  }),

  async drive(stage, { percepts, expectations }, found) {
    found.expectations = expectations.map(({ type, description }) => ({
      type,
      passed: false,
      detail: 'the run ended before this was checked',
      ...(description && { description }),
    }));
    for (const percept of percepts) await stage.deliver(percept);
    const happened: Happened = {
      turns: stage.turns,
      actions: stage.mind.actions,
      memory: stage.mind.memory,
      async judge(criterion) {
        const prompt = `${stage.texts.get('judge')({ transcript: stage.transcript(), criterion })}\n\n${stage.texts.get('gateVerdict')()}`;
        const { status, critique } = verdictIn(
          await stage.attempt<Verdict>(verdictSchema(['ok', 'fail']), prompt),
          'fail',
        );
        return [status === 'ok', `the judge said ${status}${critique ? `: ${critique}` : ''}`];
      },
    };
    for (const [at, { type, params }] of expectations.entries()) {
      const [passed, detail] = (await EXPECTATIONS[type]?.check(happened, params)) ?? [
        false,
        'this release has no such expectation',
      ];
      Object.assign(found.expectations[at] ?? {}, { passed, detail });
    }
  },
};
