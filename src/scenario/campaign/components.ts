import { readdirSync, statSync } from 'node:fs';
import { basename, join, posix, sep } from 'node:path';
import type { JsonObject } from '../../base/json.js';
import { isObject, merged } from '../../base/json.js';
import { suggest } from '../../base/text.js';
import { keyword } from '../../syntax/form.js';
import type { YamlNode } from '../yaml-node.js';
import { readYaml } from '../yaml-node.js';

/** A person or a thing in a campaign. */
export type Entity = { name: string; type: string; metadata: JsonObject };

interface Component extends Entity {
  /** Its path in the folder, without the ending. */
  path: string;
  types: string[];
  genres: string[];
  /** Names the component that it inherits from. */
  base: YamlNode | undefined;
}

/** Tags that give a component its genre, where it states none. */
const GENRE_TAGS = ['fantasy', 'cyberpunk', 'scifi', 'sci-fi', 'horror', 'historical', 'modern', 'devops'];

/** A folder of entities, which is read only if a campaign asks for one. */
export class Components {
  private loaded: Component[] | undefined;

  constructor(
    private readonly folder: string,
    private readonly warnings: string[],
  ) {}

  /** All that an entry may turn out to be: one entity, or for a `pick` each that the genre allows. */
  candidatesFor(node: YamlNode, key: string, genre: string | undefined): Entity[] {
    if (!isObject(node.value)) return [this.entityNamed(node)];
    node.expectKeys(['name', 'entity_type', 'metadata', 'ref', 'overrides', 'pick']);
    const [ref, draw] = [node.get('ref'), node.get('pick')];
    const bases = ref ? [this.named(ref)] : draw ? this.ofType(draw, genre) : [{ name: key, type: '', metadata: {} }];
    return bases.map((base) => changed(changed(base, node), node.get('overrides')));
  }

  entityNamed(node: YamlNode): Entity {
    return changed(this.named(node), undefined);
  }

  private named(node: YamlNode): Component {
    return this.inherited(this.find(node));
  }

  /** A component with all that it takes from those that it extends. */
  private inherited(component: Component, heirs: string[] = []): Component {
    const { base: node, path, type, metadata, types } = component;
    if (!node) return component;
    if (heirs.includes(path))
      node.fail(`${[...heirs, path].join(' extends ')}, which is a circle. Remove one "extends".`);
    const base = this.inherited(this.find(node), [...heirs, path]);
    return {
      ...component,
      type: type || base.type,
      types: [...types, keyword(type || base.type)],
      metadata: merged(base.metadata, metadata) as JsonObject,
    };
  }

  private find(node: YamlNode): Component {
    const name = node
      .text()
      .trim()
      .replace(/\.ya?ml$/i, '');
    const all = this.all(node);
    const byPath = all.filter(({ path }) => keyword(path) === keyword(name));
    const [found, other] =
      byPath.length > 0
        ? byPath
        : all.filter((each) => [basename(each.path), each.name].some((known) => keyword(known) === keyword(name)));
    if (found && other) node.fail(`"${name}" could be ${found.path} or ${other.path}. Write one of those.`);
    return (
      found ??
      node.fail(
        `${this.folder} has no component "${name}".${suggest(
          name,
          all.map(({ path }) => (name.includes('/') ? path : basename(path))),
        )}`,
      )
    );
  }

  private ofType(node: YamlNode, genre: string | undefined): Component[] {
    const type = keyword(node.text().trim());
    const allowed = this.all(node)
      .map((each) => this.inherited(each))
      .filter(
        ({ types, genres }) =>
          types.includes(type) && (!genre || genres.length === 0 || genres.includes(keyword(genre))),
      );
    return allowed.length > 0
      ? allowed
      : node.fail(
          `${this.folder} has no component of the type "${node.text()}"${genre ? ` that suits the genre ${genre}` : ''}. Add one, or name one.`,
        );
  }

  private all(asker: YamlNode): Component[] {
    if (!statSync(this.folder, { throwIfNoEntry: false })?.isDirectory())
      asker.fail(`this needs a folder of components, and there is no ${this.folder}. Give --components DIR.`);
    this.loaded ??= readdirSync(this.folder, { recursive: true, encoding: 'utf8' })
      .map((path) => path.replaceAll(sep, '/'))
      .filter((path) => /\.ya?ml$/i.test(path) && !/(^|\/)\./.test(path))
      .sort()
      .map((path) => readComponent(readYaml(join(this.folder, path), this.warnings), path.replace(/\.ya?ml$/i, '')));
    return this.loaded;
  }
}

/** A file is an entity with a `genre`, or has that `entity` beside a `component` with tags. */
function readComponent(root: YamlNode, path: string): Component {
  const [about, body] = [root.get('component') ?? root, root.get('entity') ?? root];
  about.expectKeys(['name', 'entity_type', 'metadata', 'genre', 'tags', 'category', 'extends']);
  const entity = changed({ name: about.get('name')?.text() ?? basename(path), type: '', metadata: {} }, body);
  const stated = about.get('genre') ?? body.get('genre') ?? body.get('metadata')?.get('genre');
  const keywords = (node: YamlNode | undefined): string[] =>
    node?.items().map((each) => keyword(each.text().trim())) ?? [];
  return {
    ...entity,
    path,
    base: about.get('extends') ?? body.get('extends'),
    types: [keyword(entity.type), keyword(posix.dirname(path)), ...keywords(about.get('category'))],
    genres: stated ? keywords(stated) : keywords(about.get('tags')).filter((tag) => GENRE_TAGS.includes(tag)),
  };
}

function changed({ name, type, metadata }: Entity, by: YamlNode | undefined): Entity {
  return {
    name: by?.get('name')?.text() ?? name,
    type: by?.get('entity_type')?.text() ?? type,
    metadata: { ...metadata, ...by?.get('metadata')?.map() },
  };
}
