import type { JournalWriter } from '../journal/writer.js';
import type { Identity, Model } from '../models/model.js';
import { ModelError, modelString, placeOfModel } from '../models/model.js';

/** The digest that each model had when it was first used. All the trials of a sweep share one. */
export class KnownModels {
  private readonly identities = new Map<Model, Identity>();

  constructor(
    /** By `placeOfModel`. */
    readonly digests = new Map<string, string>(),
    /** A sweep's journal, which gains each digest, so that a resume can hold the model to it. */
    private readonly journal?: JournalWriter,
  ) {}

  /** Asks the server only the first time, and throws if another model has taken the name. */
  async identify(model: Model, askServer: () => Promise<Identity>): Promise<Identity> {
    const identity = this.identities.get(model) ?? (await askServer());
    const place = placeOfModel(model);
    if ((this.digests.get(place) ?? identity.digest) !== identity.digest) {
      throw new ModelError(
        `${modelString(model)} is no longer the model that this began with. Restore that one, or start anew with "sim-agent fork".`,
        { isFatal: true },
      );
    }
    this.learn(place, identity);
    this.identities.set(model, identity);
    return identity;
  }

  identityOf(model: Model): Identity | undefined {
    return this.identities.get(model);
  }

  learn(place: string, { digest, version }: Identity): void {
    if (!this.digests.has(place)) {
      this.journal?.append({ digest, model: place, type: 'model', version });
      this.journal?.write();
    }
    this.digests.set(place, digest);
  }
}
