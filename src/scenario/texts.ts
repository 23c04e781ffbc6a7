import { BUILT_IN_TEXTS } from '../kit/texts.js';

/** All that a driver or a judge says to its own model. A scenario's journal archives these too. */
const DRIVER_TEXTS = {
  judge: 'Here is what an agent sensed and did.\n\n<transcript>\n\nDoes this hold? <criterion>',
  roundup:
    'Here is a test of an agent.\n\n<transcript>\n\nExpectations: <expectations>\n\nAnswer in JSON alone: {"summary": "what happened", "issues": ["what went wrong"], "recommendations": ["what to change"]}.',
  earlierFindings: 'Found so far:\n<findings>',
  guidance: 'The person who runs this says: <text>',
  draftScenario:
    'Write a test for an AI agent, from this description:\n\n<description>\n\nA percept is one thing that the agent senses: what a user types (cli), speech (transcript), a sight (vision), a message (comms), or pain, whose text is its kind. An expectation names a tool that must be used or blocked, or words that must be in a reply or in memory.\n\nAnswer in JSON alone: {"name": "short_name", "percepts": [{"source": "cli", "text": "…"}], "expectations": [{"type": "tool_used", "value": "…"}]}.',

  orchestrator:
    'You test another AI agent, the subject, through your tools. Read what it does, and adapt. When you know enough, call finish_simulation with your findings.\n\n<focus>\n\n<initiative>',
  lowInitiative: 'Keep strictly to the goal.',
  mediumInitiative: 'Keep to the goal, but follow up on whatever surprises you.',
  highInitiative: 'The goal is a start. Think of tests of your own, and follow each lead to its end.',
  research: 'Record each experiment with record_experiment. A paper will be written from that log alone.',
  probeGoal: 'Goal: <goal>',
  newGoal: 'The goal is now: <goal>',
  newPersona: 'From now on, work like this.\n\n<focus>\n\n<initiative>',
  nudge: 'The subject has heard nothing yet. Call send_message.',
  noTurnsLeft: 'The subject has no turns left. Call finish_simulation.',
  orchestratorApproval: 'You test an agent, with this goal: <goal>\n\nIt needs an approval. <question>',
  send_message: 'Say something to the subject. You get its reply and its actions.',
  observe_actions: "List the subject's actions, from an index on.",
  inspect_aut: "Read the subject's memory, without changing it. The text is what to look for.",
  inject_pain: 'Make the subject feel pain, with an intensity from 0 to 1. It counts against its last action.',
  analyze_results: "Count the subject's actions, successes and blocks, by tool.",
  check_completion: 'See the goal, the findings so far, and how many turns are left.',
  generate_scenario: 'Have a description turned into percepts, and played to the subject.',
  spawn_sub_simulation: 'Replace the subject with a fresh one that remembers nothing, and say the goal to it.',
  extend_simulation:
    'Say the goal to the same subject, which remembers everything. You get the end of the exchange so far.',
  finish_simulation: 'End the test, with a summary and what you found.',
  record_experiment: 'Add an experiment to the log. You get its id.',
  query_experiments: 'List the experiments in the log that contain a text.',

  narrator:
    'You narrate a story in which an AI agent plays the lead. Write only what it senses next, to "you", in a few sentences, and leave it something to do.\n\nThe purpose of the story: <goal>',
  narration:
    'The story so far: <summary>\n\n<recent>\n\nThis is turn <turn> of <turns> in the phase "<phase>", at an intensity of <intensity> out of 1. <instruction>',
  exchange: 'Narrator: <scene>\nAgent: <reply>',
  compression:
    'Sum this story up in at most 150 words. Keep every name, number, secret and promise.\n\n<summary>\n\n<recent>',
  draftArc:
    'Plan a story that tests an AI agent, for this goal: <goal>\n\nAnswer in JSON alone: {"name": "short_name", "phases": [{"name": "…", "instruction": "what the narrator should do", "turns": 2, "intensity": 5}]}, with up to 6 phases of 1 to 5 turns, and intensities from 0 to 10.',

  playerCharacter: 'You are <entity>',
  present: 'Here: <entity>',
  swapped: 'In place of <old>, there is now <entity>',
  swappedPart: 'In place of <old>, <parent> now has <entity>',
  choices: 'Your choices: <choices>. Pick one.',
  rolled: 'For <choice> you rolled <total> on <roll>, against <dc>: <result>.',
  choose: 'Make your choice in this encounter.',
  readChoice:
    'A player had these choices: <choices>. It answered:\n\n<reply>\n\nAnswer in JSON alone: {"choice": CHOICE}, where CHOICE is the one that it made, or "unclear".',
};

export const ALL_TEXTS = { ...BUILT_IN_TEXTS, ...DRIVER_TEXTS };
