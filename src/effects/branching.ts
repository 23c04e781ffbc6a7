import type { Key } from '../journal/key.js';
import type { Branch, CallChange } from '../journal/schemas/branch.js';
import type { Model } from '../models/model.js';
import { findSwapped, type ModelSwaps } from '../models/swap.js';

/** What a branch makes of one call. */
type ChangedCall = { reply?: string; model?: Model; seedText: string };

/** The models that some changes send calls to. */
export function listChangedModels(changes: CallChange[] = []): string[] {
  return [...new Set(changes.flatMap(({ model }) => model ?? []))];
}

/** The change that this very fork makes, unlike those that it inherits. */
export function findOwnChange(branch: Branch | undefined): CallChange | undefined {
  return branch?.changes.find(({ at, message }) => at.includes('/') && message === undefined);
}

/** Applies a run's branch to its calls. */
export class Branching {
  private readonly kept: Set<string> | undefined;
  private readonly applied = new Set<CallChange | undefined>();

  constructor(
    private readonly branch: Branch,
    private readonly swaps: ModelSwaps,
  ) {
    this.kept = branch.rerun && new Set(branch.rerun.kept);
  }

  /** `message` is the id of the call's prompt. */
  changeCall(key: Key, message: string, called: Model): ChangedCall {
    const { changes, rerun } = this.branch;
    const isRedrawn = this.kept?.has(key.text) === false;
    const own = isRedrawn
      ? undefined
      : changes.find((change) => change.at === key.text && (change.message ?? message) === message);
    this.applied.add(own);
    const name = own?.model ?? changes.find(({ at }) => at === key.agent)?.model;
    const draw = isRedrawn ? `/rerun.${rerun?.draw}` : own?.draw === undefined ? '' : `/draw.${own.draw}`;
    return {
      reply: own?.reply,
      model: name === undefined ? undefined : findSwapped(this.swaps, name, called),
      seedText: key.seedText + draw,
    };
  }

  /** The agents for which a person has replied. */
  listWrittenAgents(): string[] {
    const written = this.branch.changes.filter((change) => change.reply !== undefined && this.applied.has(change));
    return [...new Set(written.map(({ at }) => at.slice(0, at.indexOf('/'))))];
  }

  /** The key that the fork was to change, if the run never came to that call. */
  findMissedKey(): string | undefined {
    const own = findOwnChange(this.branch);
    return this.applied.has(own) ? undefined : own?.at;
  }
}
