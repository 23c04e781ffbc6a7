import type { Json } from '../../base/json.js';
import { isObject, merged } from '../../base/json.js';
import { conclusionId } from '../../journal/hashing.js';
import type { RunRecord } from '../../journal/record.js';
import type { SearchDetails } from '../../roles/search/search.js';
import type { SearchProgress } from '../../roles/search/tree.js';

/** A search as far as it came. */
export type SearchTree = { nodes: SearchProgress; winner: number | null };

/** Each search of a run, by the key of its activation, like `Finder/1`. */
export function foldSearches({ conclusions }: RunRecord): Map<string, SearchTree> {
  const searches = new Map<string, SearchTree>();
  const findTree = (id: string): SearchTree =>
    searches.get(id) ?? (searches.set(id, { nodes: [], winner: null }).get(id) as SearchTree);
  const addFields = ({ nodes }: SearchTree, id: number, fields: Json): void => {
    if (id <= nodes.length && isObject(fields))
      nodes[id] = merged(nodes[id] ?? { keys: {} }, fields) as SearchProgress[number];
  };
  for (const event of conclusions.values()) {
    if (event.type === 'node')
      addFields(findTree(event.within ?? `${event.agent}/${event.activation}`), event.id, event.fields);
    if ((event.type !== 'output' && event.type !== 'inner') || !isSearchDetails(event.details)) continue;
    const tree = findTree(conclusionId(event));
    for (const [id, node] of event.details.nodes.entries()) addFields(tree, id, node);
    tree.winner = event.details.winner;
  }
  // Only a forged journal has a node that comes before its parent, which could make a circle.
  return new Map(
    [...searches].filter(([, { nodes }]) =>
      nodes.every(({ id, parent }, at) => id === at && (parent === null || parent < id)),
    ),
  );
}

export function isSearchDetails(details: Json | undefined): details is SearchDetails {
  return isObject(details) && Array.isArray(details.beams) && Array.isArray(details.nodes);
}
