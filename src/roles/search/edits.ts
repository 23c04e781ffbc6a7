import { parentsOf } from '../../base/folder.js';
import type { Json } from '../../base/json.js';
import { isObject } from '../../base/json.js';
import { clip } from '../../base/text.js';
import type { Effects } from '../../effects/effects.js';
import { type Edits, Workspace } from '../../effects/kinds/workspace.js';
import { parseFolder } from '../../kit/commands/isolation.js';
import type { Definition } from '../../kit/definition.js';
import { objectSchema } from '../../kit/json/json-schema.js';
import { relativePath } from '../../kit/paths.js';
import type { Text } from '../../kit/texts.js';
import { isLink } from '../../sandbox/files/snapshot.js';
import type { Field } from '../../syntax/fields.js';

type EditStep = { summary: string; edits: { path: string; content: string | null }[] };

export const EDIT_STEP_SCHEMA = objectSchema({
  summary: { type: 'string' },
  edits: { type: 'array', items: objectSchema({ path: { type: 'string' }, content: { type: ['string', 'null'] } }) },
});

const REFUSALS = ['editMalformed', 'editOutside', 'editGit', 'editLink', 'editNotWritable', 'editNotAFile'] as const;

type Refusal = (typeof REFUSALS)[number];

/** What a search may see of a folder, and what it may change. */
export class WorkspaceRules {
  private readonly place: { path: string; folder: string };
  private readonly shownGlobs: string[];
  private readonly writableGlobs: string[];
  private readonly refusals: Record<Refusal, Text>;

  constructor(field: Field, { fields, scope }: Definition) {
    this.place = parseFolder(field, scope.sources) ?? { path: '', folder: '' };
    const globs = (name: string): string[] | undefined =>
      fields
        .get(name)
        ?.words()
        .map(({ text }) => text);
    this.shownGlobs = globs('files') ?? [];
    this.writableGlobs = globs('writable') ?? ['**'];
    this.refusals = Object.fromEntries(REFUSALS.map((name) => [name, scope.texts.get(name)])) as Record<Refusal, Text>;
  }

  async open(effects: Effects): Promise<Files> {
    const [isShown, isWritable] = [await matcher(this.shownGlobs), await matcher(this.writableGlobs)];
    const workspace = await Workspace.open(effects, this.place, this.shownGlobs, isShown);
    const folders = new Set(Object.keys(workspace.manifest).flatMap(parentsOf));
    return {
      workspace,
      shownWith: (edits) => {
        const shown = [
          ...new Map([...Object.entries(workspace.shown), ...[...edits].filter(([path]) => isShown(path))]),
        ];
        return Object.fromEntries(shown.filter(([, content]) => content !== null));
      },
      after: (before, step) => {
        if (!isEditStep(step)) return this.refusals.editMalformed();
        const edits = new Map(before);
        for (const { path: given, content } of step.edits) {
          const path = relativePath(given);
          const refusal =
            path === undefined ? 'editOutside' : this.refusalOf(path, isWritable(path), workspace, folders, edits);
          if (refusal) return this.refusals[refusal]({ path: JSON.stringify(clip(given, 200)) });
          edits.set(path as string, content);
        }
        return edits;
      },
    };
  }

  private refusalOf(
    path: string,
    isWritable: boolean,
    { manifest }: Workspace,
    folders: Set<string>,
    edits: Edits,
  ): Refusal | undefined {
    const parents = parentsOf(path);
    if (/(^|\/)(\.git[. ]*|git~1)(\/|:|$)/i.test(path)) return 'editGit';
    if ([...parents, path].some((part) => isLink(manifest[part]))) return 'editLink';
    if (!isWritable) return 'editNotWritable';
    const isFolder = folders.has(path) || [...edits.keys()].some((other) => other.startsWith(`${path}/`));
    return isFolder || parents.some((parent) => parent in manifest || edits.has(parent)) ? 'editNotAFile' : undefined;
  }
}

/** The workspace of one search. */
export interface Files {
  workspace: Workspace;
  shownWith(edits: Edits): Record<string, string | null>;
  /** The edits with a step's added, or why that step is refused. */
  after(before: Edits, step: Json): Edits | string;
}

/** A glob that starts with `!` takes paths away. */
async function matcher(globs: string[]): Promise<(path: string) => boolean> {
  const { default: picomatch } = await import('picomatch');
  const given = globs.filter((glob) => glob.replace(/^!/, '') !== '');
  const [kept, ignore] = [
    given.filter((glob) => !glob.startsWith('!')),
    given.filter((glob) => glob.startsWith('!')).map((glob) => glob.slice(1)),
  ];
  const matches = picomatch(kept.length === 0 && ignore.length > 0 ? '**' : kept, { dot: true, ignore });
  return (path) => matches(path);
}

function isEditStep(step: Json): step is EditStep {
  const isEdit = (edit: Json): boolean =>
    isObject(edit) && typeof edit.path === 'string' && (typeof edit.content === 'string' || edit.content === null);
  return isObject(step) && Array.isArray(step.edits) && step.edits.every(isEdit);
}
