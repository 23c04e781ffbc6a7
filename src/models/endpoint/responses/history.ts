import { sha256 } from '../../../base/hash.js';
import { clip } from '../../../base/text.js';
import { Refusal } from '../errors.js';
import type { Item } from './input.js';
import type { Response } from './output.js';

/**
 * The responses that one start of a program has been given, for the requests that name them by an id. A program that
 * runs again makes the same requests and gets the same ids, so none of this has to be in the record.
 */
export class History {
  private readonly conversations = new Map<string, Item[]>();
  private readonly items = new Map<string, Item>();
  private readonly byContent = new Map<string, Item>();

  /** The whole conversation that a request stands for. */
  expand(previousId: string | undefined, input: Item[]): Item[] {
    const earlier = previousId === undefined ? [] : this.conversations.get(previousId);
    if (!earlier) throw refuseId('previous_response_id', previousId ?? '', 'previous_response_not_found');
    const items = input.map((item) => {
      if (item.type !== 'item_reference') return this.share(item);
      const found = this.items.get(item.id);
      if (!found) throw refuseId('item_reference', item.id);
      return found;
    });
    return [...earlier, ...items];
  }

  add(conversation: Item[], { id, output }: Response): void {
    this.conversations.set(id, [...conversation, ...output]);
    for (const item of output) this.items.set(item.id, item);
  }

  /** Most programs send their whole conversation each time, and one copy of each item is enough to keep. */
  private share(item: Item): Item {
    const hash = sha256(JSON.stringify(item));
    if (!this.byContent.has(hash)) this.byContent.set(hash, item);
    return this.byContent.get(hash) as Item;
  }
}

function refuseId(field: string, id: string, code?: Refusal['code']): Refusal {
  return new Refusal(
    `${field} names ${clip(id, 80)}, which this program has not been given since it started. Send the earlier messages themselves.`,
    400,
    code,
  );
}
