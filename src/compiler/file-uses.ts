import type { Definition } from '../kit/definition.js';
import { Template, type Use } from '../kit/templates/template.js';
import type { Model } from '../models/model.js';
import type { Compiled } from './compiled.js';

/** Which of an input's files a plan shows to its models, as far as its text tells. */
export class FileUses {
  /** The columns that go straight to the filter `image`. */
  readonly attachedColumns: string[];
  /** Only running it tells what a prompt's hook attaches. */
  readonly hasPromptHook: boolean;
  private readonly uses: Use[];
  private readonly attachesAny: boolean;
  readonly passesInputOn: boolean;
  private readonly definitions: Definition[];

  constructor(compiled: Compiled) {
    const own = [...compiled.declared.values()].map(({ definition }) => definition);
    const templates = own.flatMap((definition) => definition.templates).filter(({ isText }) => !isText);
    this.definitions = listDefinitions(compiled);
    this.uses = templates.flatMap(({ uses }) => uses).filter(({ name }) => name === 'input');
    this.attachedColumns = listAttachedColumns(templates);
    this.attachesAny = templates.some(({ attachesOthers }) => attachesOthers);
    this.hasPromptHook = this.definitions.some((definition) => hasHook(definition, 'prompt'));
    this.passesInputOn =
      [...compiled.plan.agents.values()].some(({ behaviour }) => behaviour.passesInputOn) ||
      own.some((definition) => hasHook(definition, 'input'));
  }

  /** Whether a template attaches this column. */
  shows(column: string): boolean {
    return this.uses.some(({ member, filter, isCondition, isPrinted }) => {
      const attaches = filter === 'image' || filter === 'question';
      if (member === undefined) return attaches && column !== 'shots';
      // A loop or a for-each hands the column to a filter under another name.
      return member === column && (attaches || (this.attachesAny && !isCondition && !isPrinted));
    });
  }

  /** Whether a template attaches it, or a program or an actor gets the whole input. */
  isSureToShow(column: string): boolean {
    return this.passesInputOn || this.shows(column);
  }

  mayShow(column: string): boolean {
    return this.hasPromptHook || this.isSureToShow(column);
  }

  /** The models that a template sends this column to. */
  listModels(column: string): Model[] {
    return this.definitions.flatMap((definition) => (attachesColumn(definition, column) ? [...definition.models] : []));
  }
}

/** Of a path like `input.item.picture`, that is not the whole column. */
export function listAttachedColumns(templates: Template[]): string[] {
  return templates
    .flatMap(({ uses }) => uses)
    .flatMap(({ name, member, filter, path }) =>
      name === 'input' && filter === 'image' && member !== undefined && !/^input\.[^.]+\./.test(path) ? member : [],
    );
}

export function attachesColumn({ templates }: Pick<Definition, 'templates'>, column: string): boolean {
  return templates
    .flatMap(({ uses, isText }) => (isText ? [] : uses))
    .some(
      ({ name, member = column, filter }) =>
        name === 'input' && member === column && (filter === 'image' || filter === 'question'),
    );
}

function listDefinitions({ declared, inner }: Compiled): Definition[] {
  return [...[...declared.values()].map(({ definition }) => definition), ...inner.flatMap(listDefinitions)];
}

function hasHook({ stages }: Definition, field: string): boolean {
  return stages.has(field) && !(stages.get(field) instanceof Template);
}
