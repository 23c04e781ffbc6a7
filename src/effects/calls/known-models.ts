import type { Event } from '../../journal/events.js';
import type { JournalWriter } from '../../journal/writer.js';
import type { Identity } from '../../models/identity.js';
import type { Model } from '../../models/model.js';
import { ModelError, placeOfModel } from '../../models/model.js';
import { composeOrigin, describeChange, isSameModel, namesWeights, parseOrigin } from '../../models/origin.js';
import { CallSizes } from '../limits/call-sizes.js';

/** The models whose servers told these journals of their weights, by `placeOfModel`. */
export function findListedModels(journals: { events: Event[] }[]): Set<string> {
  const events = journals.flatMap((journal) => journal.events);
  return new Set(events.flatMap((event) => (event.type === 'model' && namesWeights(event.digest) ? event.model : [])));
}

/** Holds each model to the origin of its first reply, so that no result blends two. All the trials of a sweep share one. */
export class KnownModels {
  readonly sizes = new CallSizes();
  private readonly identities = new Map<Model, Identity>();
  private readonly origins: Map<string, string>;

  constructor(
    /** The origins that the journal holds, by `placeOfModel`. */
    recorded: ReadonlyMap<string, string> = new Map(),
    /** A sweep's journal, which gains each origin, so that a resume can hold the model to it. */
    private readonly journal?: JournalWriter,
    /** In a fork: the models whose weights its ancestors knew, by `placeOfModel`. */
    readonly listedBefore: ReadonlySet<string> = new Set(),
  ) {
    this.origins = new Map(recorded);
  }

  /** What the workers of a queue must agree on, by `placeOfModel`. Each may have a host of its own. */
  get digests(): Map<string, string> {
    const all = [...this.origins].map(([place, origin]): [string, string] => [place, parseOrigin(origin).digest ?? '']);
    return new Map(all.filter(([, digest]) => digest !== ''));
  }

  /** Asks the server only until it has answered. */
  async identify(model: Model, askServer: () => Promise<Identity | undefined>): Promise<Identity | undefined> {
    const identity = this.identities.get(model) ?? (await askServer());
    if (identity && !this.identities.has(model)) this.identities.set(model, identity);
    return this.identities.get(model);
  }

  identityOf(model: Model): Identity | undefined {
    return this.identities.get(model);
  }

  /** Whether a reply of unknown weights could end up beside reused ones, whose weights are known. */
  mustBeListed(model: Model): boolean {
    return this.listedBefore.has(placeOfModel(model));
  }

  /** What stands behind a model's name now. Until its server has said, that is taken to be what stood there before. */
  findOrigin(model: Model): string {
    const identity = this.identities.get(model);
    const current = composeOrigin(model, identity);
    const held = identity ? undefined : this.origins.get(placeOfModel(model));
    return held !== undefined && parseOrigin(held).host === current ? held : current;
  }

  /** Throws if the model has given replies from another origin. */
  check(model: Model, origin: string, serverMoved = false): void {
    const held = this.origins.get(placeOfModel(model)) ?? origin;
    if (!isSameModel(held, origin, serverMoved))
      throw new ModelError(describeChange(model, held, origin), { isFatal: true });
  }

  /** Takes note that a reply from this origin is used. Gives the origin that the model is now held to. */
  hold(model: Model, origin: string, serverMoved = false): string {
    this.check(model, origin, serverMoved);
    const place = placeOfModel(model);
    const held = this.origins.get(place);
    // An origin without a digest must not displace one that has it.
    if (held === origin || held?.startsWith(`${origin}#`)) return held;
    this.record(place, origin, this.identities.get(model)?.version ?? '');
    return origin;
  }

  /** Takes over what the workers of a queue have agreed on. */
  learn(place: string, { digest, version }: Identity): void {
    if (digest !== '' && !this.origins.has(place)) this.record(place, digest, version);
  }

  private record(place: string, origin: string, version: string): void {
    this.origins.set(place, origin);
    this.journal?.append({ digest: origin, model: place, type: 'model', version });
    this.journal?.write();
  }
}
