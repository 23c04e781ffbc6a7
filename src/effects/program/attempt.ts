import { MEGABYTE } from '../../base/files.js';
import { RoundTrip } from '../../base/secrets/redaction.js';
import { FatalStop, Stop } from '../../base/stop.js';
import { type Endpoint, openEndpoint } from '../../models/endpoint/endpoint.js';
import { Declined } from '../../models/endpoint/errors.js';
import type { Answer, ProgramRequest } from '../../models/endpoint/protocol.js';
import { SandboxError } from '../../sandbox/backend.js';
import { TrustedProcess } from '../../sandbox/processes/trusted-process.js';
import { PLAN_FOLDER, type Workplace } from '../../sandbox/programs/private-copy.js';
import { describeUnset, describeWithheld, ProgramEnvironment } from '../../sandbox/programs/program-environment.js';
import type { EffectEnvironment } from '../effect.js';
import type { RunEnvironment } from '../environment/run-environment.js';
import { blameInEnvironment, startInEnvironment } from './in-environment.js';
import type { ProgramRun } from './program-call.js';
import type { ProgramCalls } from './program-calls.js';
import { explainExit } from './program-exit.js';
import { readScripts } from './scripts.js';

const MAX_OUTPUT_MEGABYTES = 8;
/** The endpoint sets these, or stands in for them. */
const ENDPOINT_VARIABLES = [
  'OPENAI_API_KEY',
  'OPENAI_BASE_URL',
  'OPENAI_API_BASE',
  'ANTHROPIC_API_KEY',
  'ANTHROPIC_AUTH_TOKEN',
  'ANTHROPIC_BASE_URL',
];

/** One start of a program, with an endpoint of its own, which closes with it. */
export class Attempt {
  /** Why it was ended from here. */
  failure: { error: unknown } | undefined;
  /** Why it failed by itself. */
  crash: Stop | undefined;
  private running: TrustedProcess | undefined;
  private refusal: string | undefined;
  private hasAsked = false;
  private readonly replies: string[] = [];
  private readonly secrets = new RoundTrip();

  constructor(
    private readonly program: ProgramRun,
    private readonly subject: string,
    private readonly calls: ProgramCalls,
    private readonly place: Workplace,
    private readonly outside: EffectEnvironment,
    /** Only with `(in environment)`. */
    private readonly inside?: RunEnvironment,
  ) {}

  /** Gives what it printed. */
  async run(): Promise<string> {
    const { program, subject, place, inside } = this;
    const { models, interrupts } = this.outside;
    const environment = new ProgramEnvironment(program, ENDPOINT_VARIABLES);
    if (environment.unset.length > 0)
      throw new FatalStop('program_blocked', `${subject} ${describeUnset(environment.unset)}`);
    const wanted = environment.findNamed(readScripts(program));
    // It may well go on without them, and answer worse.
    if (wanted.length > 0) models.warn(`${subject} names a variable that it lacks. ${describeWithheld(wanted)}`);
    const endpoint = await openEndpoint({
      answer: (request, hungUp) => this.answer(request, hungUp),
      onDropped: (hints) => models.warn(`${subject} had parts of a request dropped: ${hints.join('; ')}.`),
      onRefusal: (why, isCall) => this.noteRefusal(why, isCall),
      onFailure: (error) => this.fail(error),
    });
    const printed: Buffer[] = [];
    try {
      const running = await this.start(endpoint, environment);
      this.running = running;
      running.child.stdin.end(place.reveal(program.input));
      this.collect(running, printed);
      const late = (): Stop =>
        new Stop(
          'program_timeout',
          `${subject} took longer than its (timeout-s ${program.timeoutS}).${running.complaint}`,
        );
      const exit = await interrupts.race(running.ended, undefined, {
        timeout: { ms: program.timeoutS * 1000, error: late },
      });
      const complaint = place.conceal(running.complaint);
      const ended = {
        subject,
        exit,
        complaint,
        hasAsked: this.hasAsked,
        told: [program.input, ...this.replies],
        leftOut: place.leftOut,
        environment,
        wanted,
      };
      this.crash = explainExit(ended);
      if (inside) this.crash = blameInEnvironment(inside, program, this.crash, ended);
    } catch (error) {
      this.fail(error);
    }
    await this.running?.ended;
    endpoint.close();
    return Buffer.concat(printed).toString().replaceAll('\r\n', '\n').trimEnd();
  }

  /** `declined` is an error that the program was left to handle. */
  throwIfFailed(declined: Stop | undefined): void {
    const { crash, refusal, hasAsked, subject, outside } = this;
    if (refusal !== undefined && (crash || (outside.sweep && !hasAsked))) throw this.stopFor(refusal);
    if (crash) throw crash.reason === 'program_error' && declined ? declined : crash;
    if (!hasAsked)
      outside.models.warn(
        `${subject} made no request. If it calls a model, those calls are not limited or recorded. Have it read OPENAI_BASE_URL or ANTHROPIC_BASE_URL.`,
      );
  }

  private async answer(given: ProgramRequest, hungUp: AbortSignal): Promise<Answer> {
    const { calls, place } = this;
    const request = this.secrets.redact(place.conceal(given));
    // What it asks after giving up on a reply depends on timing, so that is neither paid for nor counted.
    if (place !== PLAN_FOLDER && calls.hasAbandoned && !calls.isRetry(request)) {
      this.running?.kill();
      await this.running?.ended;
      throw new Declined('The program is run again.');
    }
    this.hasAsked = true;
    const answer = await calls.answer(request, hungUp);
    for (const { reply, toolCalls } of answer.choices) this.replies.push(reply.text, JSON.stringify(toolCalls));
    return place.reveal(this.secrets.restore(answer));
  }

  private async start(endpoint: Endpoint, { variables }: ProgramEnvironment): Promise<TrustedProcess> {
    const { program, place, inside, calls } = this;
    if (!inside) return new TrustedProcess(place.enter(program, endpoint.environment(variables)));
    const watcher = { isWaiting: () => calls.isWaiting, fail: (error: unknown) => this.fail(error) };
    return startInEnvironment(inside, program, endpoint.environment, watcher).catch((error: unknown) => {
      throw error instanceof SandboxError ? new Stop('environment_error', `${this.subject}: ${error.message}`) : error;
    });
  }

  /** A trial whose call was refused is not the program that its user would run, even if it goes on. */
  private noteRefusal(why: string, isCall: boolean): void {
    this.refusal ??= why;
    if (isCall && this.outside.sweep) this.fail(this.stopFor(why));
    else this.outside.models.warn(`${this.subject} had a request refused: ${why}`);
  }

  private stopFor(refusal: string): Stop {
    return new FatalStop(
      'program_blocked',
      `${this.subject} made a request that sim-agent refused: ${refusal} Change the program, and fork.`,
    );
  }

  private collect({ child }: TrustedProcess, printed: Buffer[]): void {
    let bytes = 0;
    child.stdout.on('data', (chunk: Buffer) => {
      bytes += chunk.length;
      if (bytes <= MAX_OUTPUT_MEGABYTES * MEGABYTE) printed.push(chunk);
      else
        this.fail(
          new Stop(
            'program_error',
            `${this.subject} printed more than the limit of ${MAX_OUTPUT_MEGABYTES} MB. Send its log to standard error.`,
          ),
        );
    });
  }

  private fail(error: unknown): void {
    this.failure ??= { error };
    this.running?.kill();
  }
}
