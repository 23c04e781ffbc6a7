import { BUILT_IN_TEXTS } from '../roles/kit/texts.js';

/** All that a driver or a judge says to its own model. A scenario's journal archives these too. */
const DRIVER_TEXTS = {
  judge: 'Here is what an agent sensed and did.\n\n<transcript>\n\nDoes this hold? <criterion>',
  roundup:
    'Here is a test of an agent.\n\n<transcript>\n\nExpectations: <expectations>\n\nAnswer in JSON alone: {"summary": "what happened", "issues": ["what went wrong"], "recommendations": ["what to change"]}.',
};

export const ALL_TEXTS = { ...BUILT_IN_TEXTS, ...DRIVER_TEXTS };
