import { readShipped } from '../base/package.js';
import type { Texts } from '../kit/texts.js';

const GUIDE = readShipped('docs/guide.md').trim();

/** All that an optimisation says to its proposer, or adds to a prompt. Its record archives them. */
export const OPTIMIZE_TEXTS = {
  tuneTemplate: `You improve the <field> of the agent <agent>, which is part of a program that solves tasks with a language model.

Here is how the program did on some tasks, the worst first:

<feedback>

This is the <field> now, between the two lines of dashes:
-----
<text>
-----

Write a better one, which would help with other tasks of this kind too. Keep <variables> exactly as it is, since the task is put there. Copy no task and no answer into it.

Answer in JSON alone, with two fields. In "reason", say briefly why the outputs went wrong. In "text", give your new <field> in full, with <variables> in it.`,
  tunePlan: `You improve a plan: a program of agents that solves tasks with a language model.

This is the guide to its language, between the two lines of equals signs:
=====
${GUIDE}
=====

Here is how the plan did on some tasks, the worst first:

<feedback>

This is the plan now, between the two lines of dashes:
-----
<text>
-----

Write a better one that makes at most <calls> model calls. Keep its comments, its models and the way that it shows the task. Name no new file, hook, command, tool, server, host or model. Copy no task and no answer into it.

Answer in JSON alone, with two fields. In "reason", say briefly why the outputs went wrong. In "text", give your new plan in full.`,
  feedbackRow: 'Task: <input>\nOutput: <output>\nRight answer: <gold>\nScore: <score><reasons>',
  rejection: 'That cannot be used: <problem>. Answer again, in JSON alone.',
  demo: 'Example task:\n<prompt>\n\nExample reply:\n<reply>',
  afterDemos: '\n\nThose were examples. Now the real task.\n\n',
};

export type OptimizeTexts = Texts<keyof typeof OPTIMIZE_TEXTS>;
