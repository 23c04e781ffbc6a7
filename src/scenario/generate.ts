import type { DraftScenario } from './drafting.js';
import { DRAFT_SCHEMA, expectationsOf, perceptsOf, withFindings } from './drafting.js';
import type { Driver } from './driver.js';
import { SAVED_FILE, scenarioYaml } from './saving.js';
import { DRIVER_REPAIRS } from './session.js';

/** Has a model write a scenario file. It has no subject. */
export const generate: Driver<{ description: string; turns: number }> = {
  bound: () => ({ turns: 0, calls: 1 + DRIVER_REPAIRS }),

  async drive(session, { description, turns }, found) {
    const draft = await session.require<DraftScenario>(
      DRAFT_SCHEMA,
      withFindings(session, session.texts.get('draftScenario')({ description }), found.findings),
    );
    const name =
      session
        .ownName(draft.name, description)
        .toLowerCase()
        .match(/[\p{L}\p{N}]+/gu)
        ?.join('_')
        .slice(0, 50) ?? 'scenario';
    found.details.name = name;
    found.files[SAVED_FILE] = scenarioYaml(
      { name, description },
      perceptsOf(draft).slice(0, turns),
      expectationsOf(draft),
    );
  },
};
