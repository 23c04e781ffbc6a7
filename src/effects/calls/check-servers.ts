import { SimAgentError } from '../../base/errors.js';
import { isCall } from '../../journal/effect-kinds.js';
import type { Event } from '../../journal/events.js';
import { addressOf } from '../../models/hosts/hosts.js';
import { type Model, placeOfModel } from '../../models/model.js';
import {
  askIdentity,
  composeOrigin,
  describeChange,
  findChange,
  isSameModel,
  parseOrigin,
} from '../../models/origin.js';

interface ResumedRecord {
  folder: string;
  /** Its `model` events, by `placeOfModel`. */
  digests: ReadonlyMap<string, string>;
  /** Its outcomes. A trial's journal, and one of an earlier release, name their hosts only there. */
  events?: Iterable<Event>;
  /** The default is `resumed`. */
  what?: 'branched';
}

/** Refuses a resume, before any call, if one of its models now has another host or other weights. */
export async function checkServers(models: Model[], record: ResumedRecord, serverMoved = false): Promise<void> {
  const served = new Map(models.filter(addressOf).map((model) => [placeOfModel(model), model]));
  const refuseChange = (model: Model, earlier: string, current: string): void => {
    if (!isSameModel(earlier, current, serverMoved))
      throw new SimAgentError(
        `${record.folder} cannot be ${record.what ?? 'resumed'}. ${describeChange(model, earlier, current, `sim-agent fork ${record.folder}`)}`,
      );
  };
  for (const [place, earlier] of record.digests) {
    const model = served.get(place);
    if (model) refuseChange(model, earlier, await findCurrentOrigin(model));
  }
  if ([...record.digests.values()].some((origin) => parseOrigin(origin).host)) return;

  const unnamed = [...served].flatMap(([place, model]) => (record.digests.has(place) ? [] : model));
  for (const earlier of listHostOrigins(record.events ?? [])) {
    // An outcome does not name its model. It is that of the one at its host, or else of one whose host may change.
    const model =
      unnamed.find((each) => addressOf(each) === parseOrigin(earlier).host) ??
      unnamed.find(({ host, name, provider }) => host === undefined && (provider.isHosted?.(name) ?? true));
    const atHost = unnamed.filter((each) => model && addressOf(each) === addressOf(model));
    const origins = await Promise.all(atHost.map(findCurrentOrigin));
    if (model && origins.every((origin) => findChange(earlier, origin)))
      refuseChange(model, earlier, origins[0] as string);
  }
}

function listHostOrigins(events: Iterable<Event>): Set<string> {
  const origins = new Set<string>();
  for (const event of events)
    if (event.type === 'outcome' && isCall(event.kind) && event.origin && parseOrigin(event.origin).host)
      origins.add(event.origin);
  return origins;
}

/** A server that cannot be asked now is asked again before its first reply is used. */
async function findCurrentOrigin(model: Model): Promise<string> {
  return composeOrigin(model, await askIdentity(model));
}
