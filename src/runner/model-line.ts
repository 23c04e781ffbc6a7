import { Stop } from '../base/errors.js';
import {
  type Completion,
  type Model,
  ModelError,
  type ModelRequest,
  modelString,
  type Provider,
} from '../models/model.js';
import { loadProvider, withoutThinkBlock } from '../models/providers.js';
import type { RunSetup } from './gateway.js';
import type { Interrupts } from './interrupts.js';

/** One call's signal, which is made only if a provider asks for it. */
class CallController extends AbortController {
  constructor(readonly onText?: (text: string) => void) {
    super();
  }
}

/** A run's live line to its models. */
export class ModelLine {
  private readonly providers = new Map<Model, Provider>();
  private opening: Promise<void> | undefined;
  private isOpen = false;

  constructor(
    private readonly setup: RunSetup,
    private readonly interrupts: Interrupts,
  ) {}

  async complete(model: Model, request: ModelRequest): Promise<Completion> {
    try {
      if (!this.isOpen) await this.open();
      const provider = this.providers.get(model) as Provider;
      const completion = await this.inTime(model, (control) => provider.complete(model, request, control));
      return { ...completion, reply: withoutThinkBlock(completion.reply) };
    } catch (error) {
      if (!(error instanceof ModelError)) throw error;
      throw new Stop('failed', 'model_error', `${request.agent}: ${error.message}`, error.cause);
    }
  }

  /** Checks every model before the first call, so that none is found missing after the others were paid. */
  private open(): Promise<void> {
    this.opening ??= this.identifyAll();
    return this.opening;
  }

  private async identifyAll(): Promise<void> {
    for (const model of this.setup.plan.models) {
      const provider = await loadProvider(model.provider);
      this.providers.set(model, provider);
      const { identify } = provider;
      if (!identify) continue;
      const { digest, version } = await this.inTime(model, ({ signal }) => identify(model, signal));
      this.setup.journal?.append({ digest, model: modelString(model), type: 'model', version });
    }
    this.isOpen = true;
  }

  private inTime<Value>(model: Model, work: (control: CallController) => Promise<Value>): Promise<Value> {
    const control = new CallController(this.setup.onText);
    const error = (): Error =>
      new ModelError(
        `${modelString(model)} timed out: no whole answer came within ${model.timeoutS} s. Raise the model's (timeout-s N).`,
      );
    return this.interrupts.race(work(control), control, { ms: model.timeoutS * 1000, error });
  }
}
