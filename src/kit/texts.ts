import { DEFAULT_RULES } from './guard-rules.js';

/** All that sim-agent itself ever adds to a prompt. A journal archives those that its plan uses. */
export const BUILT_IN_TEXTS = {
  gateVerdict:
    'Answer in JSON alone: {"status": "ok"} to accept, or {"status": "fail", "critique": "what is wrong"} to reject.',
  chiefVerdict:
    'Answer in JSON alone: {"status": "ok"} to accept, {"status": "fail", "critique": "what is wrong"} to reject, or {"status": "stop"} to end the run.',
  selfVerdict:
    'Answer in JSON alone: {"status": "ok"} if it needs no change, or {"status": "revise", "critique": "what to change"}.',
  simulationSteps:
    'Answer in JSON alone: {"steps": [{"description": "the step", "outcome": "favorable", "probability": 0.9}]}. Each outcome is favorable, neutral, unfavorable or uncertain.',
  simulationAbort: 'A simulation advises against this. Its unfavorable steps: <steps>',
  routerChoice: 'Answer in JSON alone: {"route": LABEL}, where LABEL is one of <labels>.',
  score: 'Answer in JSON alone: {"score": N}, where N is a number from 0 (worst) to 1 (best).',
  scaleScore:
    'Answer in JSON alone, with two fields. In "reason", explain your judgement briefly. In "score", give a number from <low> (worst) to <high> (best).',
  classChoice:
    'Answer in JSON alone, with two fields. In "reason", explain your choice briefly. In "class", give one of <classes>.',
  pairwiseWinner:
    'Answer in JSON alone, with two fields. In "reason", compare the two briefly. In "winner", give "first", "second" or "tie".',
  rubricSubject: 'Someone was asked:\n{{ input | question }}\n\nThis is their reply:\n"""\n{{ output }}\n"""',
  rubricVerdict:
    'Is this true of the reply, whether it is good or bad?\n<criterion>\n\nAnswer in JSON alone, with two fields. In "reason", explain briefly. In "met", give "yes" or "no".',
  quoteAnswer:
    'Someone was asked this question:\n<question>\n\nThis is their reply:\n"""\n<reply>\n"""\n\nFind the final answer in their reply, which is usually near its end. Do not work it out yourself, even if theirs is wrong. Answer in JSON alone, with one field. In "final_answer", copy just that answer, exactly as the reply writes it. If the reply has no answer, write "none".',
  searchSteps: 'Answer in JSON alone: {"steps": ["one possible next step", "another"]}.',
  searchEdit:
    'Answer in JSON alone: {"summary": "what it does", "edits": [{"path": "a file", "content": "all of its new text, or null to delete it"}]}.',
  searchEdits:
    'Answer in JSON alone: {"steps": [STEP, STEP]}, where each STEP is one possible change: {"summary": "what it does", "edits": [{"path": "a file", "content": "all of its new text, or null to delete it"}]}.',
  collapseChoice: 'Answer in JSON alone: {"choice": N}, where N is the number of the best finalist, from 1 to <count>.',
  editMalformed: 'A step must be {summary, edits: [{path, content}]}.',
  editOutside: 'The path <path> is not inside the workspace.',
  editGit: 'The path <path> touches .git.',
  editLink: 'The path <path> is, or goes through, a symbolic link.',
  editNotWritable: 'The file <path> may not be changed.',
  editNotAFile: 'The path <path> is a folder, or lies below a file.',
  bash: 'Run a shell command in the working folder. Only files in that folder last.',
  bashInEnvironment:
    'Run a shell command. Each starts in the working folder. Files, and processes in the background, last.',
  read_file: 'Read a text file.',
  write_file: 'Write a text file, in place of any that is there.',
  edit_file: 'Replace a text in a file. The old text must be in the file exactly once.',
  editNotOnce:
    'Error: the old text is in the file <matches> times. Copy it exactly, with enough around it to be there once.',
  editNotText: 'Error: the file is not a text in UTF-8.',
  noFileToEdit: 'Error: the working folder has no text file <path>.',
  memory_recall: 'Look for words in what you have sensed and done.',
  guardRules: JSON.stringify(DEFAULT_RULES),
  filesTooLarge: '[its changes were dropped: the folder may hold 2000 entries and 16 MB]',
  fileNotKept: '[the file was not kept: only the working folder lasts]',
  approveCall: 'Allow <tool> <arguments>?',
  approveRetry: '<tool> timed out. Try again, with twice the time?',
  notApproved: 'APPROVAL: it was refused',
  unknownTool: 'Error: there is no tool "<tool>". The tools are <tools>.',
  badArguments: 'Error: <problem>. The arguments must match <schema>.',
  toolBlocked: 'Blocked: <reason>',
  forcedTool: 'Answer in JSON alone, with the arguments for the tool <name>. <description>',
  toolLimit: 'Error: no more tools may be called now.',
  malformedCall: 'Error: your tool call could not be read: <problem>. Try again, with arguments that are valid JSON.',
  choiceLine: '<label>. <text>',
  repair: 'That reply cannot be used: <problem>. Answer again, in JSON alone.',
  notJson: 'it is not JSON',
  missing: '<path> is missing',
  wrongType: '<path> must be of type <type>',
  notAChoice: '<path> must be one of <choices>',
  tooSmall: '<path> must be at least <minimum>',
  tooLarge: '<path> must be at most <maximum>',
  tooShort: '<path> must have at least <minItems> items',
  tooLong: '<path> must have at most <maxItems> items',
  breaksRule: '<path> must match <rule>',
  copied: '<text> only copies the example, in place of your own words',
};

export type TextName = keyof typeof BUILT_IN_TEXTS;

/** A text with each `<name>` in it filled. */
export type Text = (values?: Record<string, unknown>) => string;

/** Hands out the built-in texts, in a journal's wording if there is one, and notes which were asked for. */
export class Texts<Name extends string = TextName> {
  readonly used: Record<string, string> = {};

  constructor(
    readonly archived: Record<string, string> = {},
    private readonly table = BUILT_IN_TEXTS as Record<Name, string>,
  ) {}

  get(name: Name): Text {
    const text = this.archived[name] ?? this.table[name];
    this.used[name] = text;
    return (values) => (values ? text.replace(/<(\w+)>/g, (mark, key: string) => String(values[key] ?? mark)) : text);
  }
}
