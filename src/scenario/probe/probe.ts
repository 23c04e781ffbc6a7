import { messageOf } from '../../base/errors.js';
import { asText } from '../../base/json.js';
import type { Conversation } from '../../models/conversation.js';
import { extend } from '../../models/conversation.js';
import type { Reply } from '../../models/model.js';
import { type Conduct, ToolLoop } from '../../roles/actor/tool-loop.js';
import { withPrompt } from '../../roles/kit/prompt.js';
import type { Tool } from '../../runner/mind.js';
import { reachOutside } from '../../runner/outside.js';
import { verdictOn } from '../checking.js';
import { withFindings } from '../drafting.js';
import type { Driver, Findings } from '../driver.js';
import type { Stage } from '../stage.js';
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

  async drive(stage, config, found) {
    const log = config.paper && new ExperimentLog(stage, found);
    const orchestrator = new Orchestrator(stage, found, config, log?.tools ?? []);
    do await orchestrator.round();
    while (config.continuous && !orchestrator.steering.isCancelled && stage.taken < orchestrator.mostTurns);
    if (log && config.paper) await writePaper(stage, config.paper, orchestrator.goal, log.experiments, found);
  },
};

class Orchestrator implements Probing {
  readonly steering: Steering;
  readonly mostTurns: number;
  goal: string;
  private persona: Persona;
  private readonly tools: Tool[];

  constructor(
    readonly stage: Stage,
    readonly found: Findings,
    private readonly config: Probe,
    researchTools: Tool[],
  ) {
    [this.goal, this.persona, this.mostTurns] = [config.goal, config.persona, config.turns ?? Number.POSITIVE_INFINITY];
    this.steering = new Steering(stage, ['new', 'persona']);
    this.tools = [...orchestratorTools(this), ...researchTools];
    this.takeApprovals();
  }

  renew(): void {
    this.stage.renew();
    this.stage.say('A fresh subject takes over.');
    this.takeApprovals();
  }

  async round(): Promise<void> {
    const { stage, found, config } = this;
    const { texts } = stage;
    const system = [this.inCharacter('orchestrator'), ...(config.paper ? [texts.get('research')()] : [])].join('\n\n');
    let asked = withPrompt(
      extend(null, { role: 'system', content: system }),
      withFindings(stage, texts.get('probeGoal')({ goal: this.goal }), found.findings),
    );
    let toolCallsLeft = mostToolCalls(config);
    const conduct: Conduct = {
      tools: this.tools,
      beforeCall: (conversation) => this.listen(conversation),
      onAction({ tool, arguments: given, output }) {
        toolCallsLeft -= 1;
        stage.mind.trace?.('action', `orchestrator: ${tool} ${asText(given)}: ${output}`);
      },
    };
    let reply: Reply | undefined;
    for (let nudges = 0; nudges === 0 || (reply && stage.taken === 0 && nudges <= NUDGES); nudges++) {
      const acted = await new ToolLoop(stage.model, toolCallsLeft, texts).run(
        asked,
        conduct,
        stage.effects('orchestrator'),
      );
      [reply, asked] = [acted.reply, withPrompt(acted.conversation, texts.get('nudge')())];
    }
    if (stage.taken === 0 && !this.steering.isCancelled)
      stage.say(
        'The orchestrator said nothing to the subject, so nothing was tested. Try a model that is better with tools.',
      );
    // An orchestrator that replies in place of calling finish_simulation has finished too.
    if (reply?.text.trim()) found.findings.push(reply.text.trim());
    Object.assign(found.details, { goal: this.goal, persona: this.persona.name, subjects: stage.subjects.length });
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
    const { stage } = this;
    if (command === '') return stage.texts.get('guidance')({ text });
    if (text === '') return void stage.say(`Write it as /${command} ${command === 'new' ? 'GOAL' : 'NAME'}.`);
    if (command === 'new') {
      this.goal = text;
      stage.say(`The goal is now: ${text}`);
      return stage.texts.get('newGoal')({ goal: text });
    }
    const persona = await reachOutside<Persona | string>(stage.effects('person'), 'persona', { name: text }, () => {
      try {
        return readPersona(text, []);
      } catch (error) {
        return messageOf(error);
      }
    });
    if (typeof persona === 'string') return void stage.say(persona);
    this.persona = persona;
    stage.say(`The persona is now ${persona.name}.`);
    return this.inCharacter('newPersona');
  }

  private inCharacter(name: 'orchestrator' | 'newPersona'): string {
    const { texts } = this.stage;
    return texts.get(name)({
      focus: this.persona.focus,
      initiative: texts.get(`${this.persona.initiative}Initiative`)(),
    });
  }

  private takeApprovals(): void {
    const { stage } = this;
    stage.mind.approver = async (question) =>
      (await verdictOn(stage, stage.texts.get('orchestratorApproval')({ goal: this.goal, question }))).status === 'ok';
  }
}
