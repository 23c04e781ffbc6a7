import type { Draft } from './drafting.js';
import { cuesOf, DRAFT_SCHEMA, expectationsOf, withFindings } from './drafting.js';
import type { Driver } from './driver.js';
import { SAVED_FILE, scenarioYaml } from './saving.js';
import { DRIVER_REPAIRS } from './stage.js';

/** Has a model write a scenario file. It has no subject. */
export const generate: Driver<{ description: string; turns: number }> = {
  bound: () => ({ turns: 0, calls: 1 + DRIVER_REPAIRS }),

  async drive(stage, { description, turns }, found) {
    const draft = await stage.require<Draft>(
      DRAFT_SCHEMA,
      withFindings(stage, stage.texts.get('draftScenario')({ description }), found.findings),
    );
    const name =
      stage
        .ownName(draft.name, description)
        .toLowerCase()
        .match(/[\p{L}\p{N}]+/gu)
        ?.join('_')
        .slice(0, 50) ?? 'scenario';
    found.details.name = name;
    found.files[SAVED_FILE] = scenarioYaml({ name, description }, cuesOf(draft).slice(0, turns), expectationsOf(draft));
  },
};
