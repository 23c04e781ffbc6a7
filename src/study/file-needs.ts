import { SimAgentError } from '../base/errors.js';
import type { Json } from '../base/json.js';
import { isObject } from '../base/json.js';
import { attachesColumn, FileUses, listAttachedColumns } from '../compiler/file-uses.js';
import { describeBlindness, findBlindModel } from '../effects/call-files.js';
import { type FileRef, isImage, listFiles } from '../journal/files/file-ref.js';
import type { RanTrial } from '../records/ran-trial.js';
import type { Row } from '../records/row.js';
import type { Trial } from '../records/sweep-rows.js';
import type { Study } from './study.js';

/** The columns that some plan or scorer hands to the filter `image`. */
export function listStudyAttachments({ variants, scorers }: Study): string[] {
  return [
    ...variants.flatMap(({ compiled }) => new FileUses(compiled).attachedColumns),
    ...listAttachedColumns(scorers.list.flatMap(({ templates = [] }) => templates)),
  ];
}

/** Holds a study's prompts to the files that its rows have. A plan that never saw them would answer blind. */
export class FileNeeds {
  private readonly shown = new Set<string>();
  /** The columns with images: of the input, and of all that a scorer sees. */
  private readonly images = { ofPlans: new Set<string>(), ofScorers: new Set<string>() };

  constructor(private readonly study: Study) {}

  add({ input, hidden }: Row): void {
    for (const column of listFileColumns(input)) this.shown.add(column);
    for (const column of listFileColumns(input, isImage)) this.images.ofPlans.add(column);
    for (const column of listFileColumns(hidden ?? null, isImage)) this.images.ofScorers.add(column);
  }

  report(): void {
    const { variants, dataset, diagnostics } = this.study;
    if (this.shown.size === 0) return;
    const uses = variants.map(({ name, compiled }) => ({ name, own: new FileUses(compiled) }));
    for (const column of this.shown) {
      const blind = uses.filter(({ own }) => !own.mayShow(column)).map(({ name }) => name);
      const filter = column === 'shots' ? '{{ shot | question }}' : `{{ input.${column} | image }}`;
      const cure = column === 'shots' ? 'remove (shots …)' : `add (hide ${column})`;
      if (blind.length === uses.length)
        diagnostics.error(
          dataset.place,
          `input.${column} holds files, such as images, and no prompt attaches them. Put ${filter} into one. If the task is to do without them, ${cure}.`,
        );
      else if (blind.length > 0)
        diagnostics.warn(
          dataset.place,
          `No prompt of ${blind[0]} attaches the files in input.${column}. If that is not meant, use ${filter}.`,
        );
    }
  }

  /** Asks the servers, so it is for a sweep and not for `check`. On a queue, the workers have servers of their own. */
  async refuseBlindModels(isLocal: boolean): Promise<void> {
    const { variants, scorers } = this.study;
    const { ofPlans, ofScorers } = this.images;
    const blind = await findBlindModel([
      ...[...(isLocal ? ofPlans : [])].flatMap((column) =>
        variants.flatMap(({ compiled }) => new FileUses(compiled).listModels(column)),
      ),
      ...[...ofPlans, ...ofScorers].flatMap((column) =>
        scorers.list.flatMap(({ templates = [], models = [] }) =>
          attachesColumn({ templates }, column) ? models : [],
        ),
      ),
    ]);
    if (blind) throw new SimAgentError(describeBlindness(blind));
  }
}

/** Where only a prompt's hook could attach a row's files, a trial has to show that it did. */
export function makeBlindTrialCheck({ variants }: Study): (trial: Trial, ran: RanTrial) => string | undefined {
  const uses = variants.map(({ compiled }) => new FileUses(compiled));
  const isUpToHooks = (column: string): boolean =>
    column !== 'shots' && !uses.some((each) => each.isSureToShow(column));
  return ({ row, variant }, { result, hasSentFiles }) => {
    if (hasSentFiles || result.status !== 'completed' || !uses[variant]?.hasPromptHook) return undefined;
    const column = listFileColumns(row.input).find(isUpToHooks);
    return (
      column &&
      `input.${column} holds files, such as images, and no prompt attached them. Have the hook return [{role: 'user', content, parts: [input.${column}]}]. If the task is to do without them, add (hide ${column}).`
    );
  };
}

function listFileColumns(input: Json, isWanted = (_: FileRef): boolean => true): string[] {
  return isObject(input) ? Object.keys(input).filter((column) => listFiles(input[column]).some(isWanted)) : [];
}
