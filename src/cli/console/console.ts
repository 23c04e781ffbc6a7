import { oneLine, plural, printable } from '../../base/text.js';
import type { Person, TracePart } from '../../effects/services.js';
import type { Event, Scenario } from '../../journal/events.js';
import { logLine } from '../../journal/views/log-line.js';
import { Narrator } from '../../journal/views/narrator.js';
import type { ScenarioReport } from '../../records/runs/scenario-report.js';
import { steerOf } from '../../scenario/steering.js';
import { type Display, type ShownFlags, traceLine } from '../live/progress.js';
import { paint, type Style } from '../output.js';
import { formatPassage } from '../text/passages.js';
import { Keyboard } from './keyboard.js';
import { LineScreen } from './line-screen.js';

/** Where the lines of an attended run go, and where the person's come from. */
interface Screen {
  /** The story is what is said to the subject and by it. All else is the log. */
  show(pane: 'story' | 'log', text: string): void;
  /** The run now waits for a line. */
  prompt(): void;
  close(): void;
}

/** How long a chat waits for a line from a pipe that stays open. */
const PIPE_PATIENCE_MS = 5000;

/** The display of a driver that a person can talk to: split on a terminal, and else plain lines. */
export async function openConsole({ driver, name }: Scenario, mostCalls: number, flags: ShownFlags): Promise<Display> {
  const isChat = driver === 'chat';
  const atTerminal = process.stdin.isTTY === true && process.stderr.isTTY === true;
  const keyboard = new Keyboard();
  let look: (() => ScenarioReport) | undefined;
  const status = (): string => {
    const { turns = 0, actions = 0, blocks = 0, cost } = look?.() ?? {};
    return `${plural(turns, 'turn')}, ${plural(actions, 'action')}, ${blocks} blocked, ${cost?.calls ?? 0} of at most ${mostCalls} calls, $${(cost?.costUsd ?? 0).toFixed(2)}`;
  };
  /** These change nothing, so they are answered here and never reach the journal. */
  const answered = (line: string): boolean => {
    const { command } = steerOf(line);
    if (command === 'status') screen.show('story', `Status: ${status()}`);
    else if (command === 'report' && look) screen.show('story', reportSoFar(look()));
    return command === 'status' || command === 'report';
  };

  const isSplit = atTerminal && !isChat && !flags.quiet && process.env.TERM !== 'dumb';
  const screen: Screen = isSplit
    ? new (await import('./split-screen.js')).SplitScreen(
        () => `${oneLine(name, 24)} | ${status()}`,
        keyboard,
        answered,
      )
    : new LineScreen(keyboard, { reads: isChat || atTerminal, isChat, atTerminal }, flags);

  let typedLast: string | null = null;
  const askPerson: Person['ask'] = async (question, choices) => {
    const ask = (): void => {
      if (question !== '')
        screen.show('story', paint(`${question}${choices ? ` [${choices.join('/')}]` : ''}`, 'yellow', process.stderr));
      screen.prompt();
    };
    if (choices) return atTerminal ? keyboard.choose(choices, ask) : null;
    do {
      ask();
      typedLast = await keyboard.next(atTerminal ? undefined : PIPE_PATIENCE_MS);
    } while (typedLast !== null && answered(typedLast));
    return typedLast;
  };

  const onTrace = (part: TracePart, text: string): void => {
    const label = { percept: ['>', 'cyan'], reply: ['<', 'green'], driver: ['*', 'yellow'] }[part as string] as
      | [string, Style]
      | undefined;
    // What the person has just typed is on the screen already.
    if (part === 'percept' && atTerminal && text === typedLast?.trim()) return;
    if (label) screen.show('story', `${paint(label[0], label[1], process.stderr)} ${printable(text)}`);
    else if (isSplit || flags.trace || part === 'action' || part === 'guard') screen.show('log', traceLine(part, text));
  };
  const narrator = flags.dev ? new Narrator() : undefined;
  const onAppend = (event: Event): void => {
    if (narrator)
      for (const passage of narrator.passagesOf(event)) screen.show('log', formatPassage(passage, process.stderr));
    else if (event.type === 'retry' || event.type === 'warning')
      screen.show('log', paint(logLine(event), 'yellow', process.stderr));
  };
  const onScenario = (given: () => ScenarioReport): void => {
    look = given;
  };
  const typed = (): string[] => keyboard.takeAll().filter((line) => !answered(line));
  return {
    watch: {
      observers: { onTrace },
      onAppend,
      onScenario,
      person: { typed, ask: isChat || atTerminal ? askPerson : undefined },
    },
    close: () => screen.close(),
  };
}

function reportSoFar({ tools, memory, findings }: ScenarioReport): string {
  const used = Object.entries(tools).map(
    ([tool, { calls, successes, blocks }]) =>
      `  ${tool}: ${plural(calls, 'call')}, ${successes} succeeded, ${blocks} blocked`,
  );
  const remembered = `  memory: ${plural(memory.episodes ?? 0, 'episode')}, ${plural(memory.concepts ?? 0, 'concept')}, ${plural(memory.painSignals ?? 0, 'pain signal')}`;
  return printable(
    ['Report so far:', ...used, remembered, ...findings.map((finding) => `  finding: ${oneLine(finding, 300)}`)].join(
      '\n',
    ),
  );
}
