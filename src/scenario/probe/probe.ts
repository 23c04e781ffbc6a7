import { messageOf } from '../../base/errors.js';
import { asText } from '../../base/json.js';
import { performLocal } from '../../effects/local-effect.js';
import { withPrompt } from '../../kit/prompt.js';
import type { Conversation } from '../../models/conversation.js';
import { extend } from '../../models/conversation.js';
import type { Reply } from '../../replies/reply.js';
import type { Tool } from '../../roles/actor/mind.js';
import { ToolLoop, type ToolUse } from '../../roles/actor/tool-loop.js';
import { verdictOn } from '../checking.js';
import { withFindings } from '../drafting.js';
import type { Driver, Findings } from '../driver.js';
import type { Session } from '../session.js';
import type { Steer } from '../steering.js';
import { Steering } from '../steering.js';
import type { Persona } from './persona.js';
import { readPersona } from './persona.js';
import type { PaperPlan } from './research.js';
import { ExperimentLog, paperCalls, writePaper } from './research.js';
import type { Probing } from './tools.js';
import { orchestratorTools } from './tools.js';

export type Probe = {
  goal: string;
  persona: Persona;
  /** Null sets no limit, for a continuous probe. */
  turns: number | null;
  continuous: boolean;
  /** The plan that writes the paper, for research. */
  paper: PaperPlan | null;
};

/** The turns that one conversation of a continuous probe has room for. Each starts afresh, from the findings. */
const TURNS_IN_A_ROUND = 20;

/** How often an orchestrator that replies before it has tested anything is told to begin. */
const NUDGES = 3;

/** Enough to look around between turns. */
const mostToolCalls = ({ turns, continuous }: Probe): number => 4 * (continuous ? TURNS_IN_A_ROUND : (turns ?? 0)) + 4;

/** An orchestrator tests the subject, on the tool loop that every actor runs on. */
export const probe: Driver<Probe> = {
  bound: (config) => ({
    turns: config.turns ?? Number.POSITIVE_INFINITY,
    // Each tool call may take a call to ask for it, and one to draft a scenario.
    calls: config.continuous
      ? Number.POSITIVE_INFINITY
      : 2 * mostToolCalls(config) + 1 + NUDGES + (config.paper ? paperCalls(config.paper) : 0),
  }),

  async drive(session, config, found) {
    const log = config.paper && new ExperimentLog(session, found);
    const orchestrator = new Orchestrator(session, found, config, log?.tools ?? []);
    do await orchestrator.round();
    while (config.continuous && !orchestrator.steering.isCancelled && session.taken < orchestrator.mostTurns);
    if (log && config.paper) await writePaper(session, config.paper, orchestrator.goal, log.experiments, found);
  },
};

class Orchestrator implements Probing {
  readonly steering: Steering;
  readonly mostTurns: number;
  goal: string;
  private persona: Persona;
  private readonly tools: Tool[];

  constructor(
    readonly session: Session,
    readonly found: Findings,
    private readonly config: Probe,
    researchTools: Tool[],
  ) {
    [this.goal, this.persona, this.mostTurns] = [config.goal, config.persona, config.turns ?? Number.POSITIVE_INFINITY];
    this.steering = new Steering(session, ['new', 'persona']);
    this.tools = [...orchestratorTools(this), ...researchTools];
    this.takeApprovals();
  }

  renew(): void {
    this.session.renew();
    this.session.say('A fresh subject takes over.');
    this.takeApprovals();
  }

  async round(): Promise<void> {
    const { session, found, config } = this;
    const { texts } = session;
    const system = [this.inCharacter('orchestrator'), ...(config.paper ? [texts.get('research')()] : [])].join('\n\n');
    let asked = withPrompt(
      extend(null, { role: 'system', content: system }),
      withFindings(session, texts.get('probeGoal')({ goal: this.goal }), found.findings),
    );
    let toolCallsLeft = mostToolCalls(config);
    const use: ToolUse = {
      tools: this.tools,
      beforeCall: (conversation) => this.listen(conversation),
      onAction({ tool, arguments: given, output }) {
        toolCallsLeft -= 1;
        session.mind.trace?.('action', `orchestrator: ${tool} ${asText(given)}: ${output}`);
      },
    };
    let reply: Reply | undefined;
    for (let nudges = 0; nudges === 0 || (reply && session.taken === 0 && nudges <= NUDGES); nudges++) {
      const acted = await new ToolLoop(session.model, toolCallsLeft, texts).run(
        asked,
        use,
        session.effects('orchestrator'),
      );
      [reply, asked] = [acted.reply, withPrompt(acted.conversation, texts.get('nudge')())];
    }
    if (session.taken === 0 && !this.steering.isCancelled)
      session.say(
        'The orchestrator said nothing to the subject, so nothing was tested. Try a model that is better with tools.',
      );
    // An orchestrator that replies in place of calling finish_simulation has finished too.
    if (reply?.text.trim()) found.findings.push(reply.text.trim());
    Object.assign(found.details, { goal: this.goal, persona: this.persona.name, subjects: session.subjects.length });
  }

  private async listen(before: Conversation): Promise<Conversation | null> {
    let conversation = before;
    for (const steer of await this.steering.poll()) {
      const content = await this.heed(steer);
      if (content) conversation = extend(conversation, { role: 'user', content });
    }
    return this.steering.isCancelled ? null : conversation;
  }

  /** Gives what the orchestrator is to be told. */
  private async heed({ command, text }: Steer): Promise<string | undefined> {
    const { session } = this;
    if (command === '') return session.texts.get('guidance')({ text });
    if (text === '') return void session.say(`Write it as /${command} ${command === 'new' ? 'GOAL' : 'NAME'}.`);
    if (command === 'new') {
      this.goal = text;
      session.say(`The goal is now: ${text}`);
      return session.texts.get('newGoal')({ goal: text });
    }
    const persona = await performLocal<Persona | string>(session.effects('person'), 'persona', { name: text }, () => {
      try {
        return readPersona(text, []);
      } catch (error) {
        return messageOf(error);
      }
    });
    if (typeof persona === 'string') return void session.say(persona);
    this.persona = persona;
    session.say(`The persona is now ${persona.name}.`);
    return this.inCharacter('newPersona');
  }

  private inCharacter(name: 'orchestrator' | 'newPersona'): string {
    const { texts } = this.session;
    return texts.get(name)({
      focus: this.persona.focus,
      initiative: texts.get(`${this.persona.initiative}Initiative`)(),
    });
  }

  private takeApprovals(): void {
    const { session } = this;
    session.mind.approver = async (question) =>
      (await verdictOn(session, session.texts.get('orchestratorApproval')({ goal: this.goal, question }))).status ===
      'ok';
  }
}
