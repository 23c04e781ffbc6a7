import { SimAgentError } from '../base/errors.js';
import type { Json, JsonObject } from '../base/json.js';
import { isObject } from '../base/json.js';
import { attachesColumn, FileUses, listAttachedColumns } from '../compiler/file-uses.js';
import { describeBlindness, findBlindModel } from '../effects/calls/call-files.js';
import { type FileRef, isImage, listFiles } from '../journal/files/file-ref.js';
import type { Row } from '../records/rows/row.js';
import type { Trial } from '../records/rows/sweep-rows.js';
import type { RanTrial } from '../records/runs/ran-trial.js';
import type { SweepRecord } from '../records/sweeps/sweep-record.js';
import type { Study } from './study.js';

type BlindTrialCheck = (trial: Trial, ran: RanTrial) => string | undefined;

const RAN_BLIND = 'answered some rows without their files';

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

/**
 * Holds each trial to its row's files. Where only a hook could attach them, one that sent none gets no score.
 * A route or a condition may leave them out on purpose, so any other is scored, with a warning.
 */
export function makeBlindTrialCheck({ variants }: Study): BlindTrialCheck {
  const uses = variants.map(({ compiled }) => new FileUses(compiled));
  return ({ row: { input }, variant }, { result, sentFiles, notes }) => {
    const columns = listFileColumns(input).filter((column) => column !== 'shots');
    const own = uses[variant];
    if (columns.length === 0 || result.status !== 'completed' || result.usage.calls === 0) return undefined;
    const files = listFiles(columns.map((column) => (input as JsonObject)[column]));
    // A program may have resized them.
    if (own?.passesInputOn ? sentFiles.size > 0 : files.some(({ $file }) => sentFiles.has($file))) return undefined;
    const column = columns.find((each) => !uses.some((other) => other.isSureToShow(each)));
    if (own?.hasPromptHook && column)
      return `input.${column} holds files, such as images, and no prompt attached them. Have the hook return [{role: 'user', content, parts: [input.${column}]}]. If the task is to do without them, add (hide ${column}).`;
    notes.addWarning(
      `${variants[variant]?.name ?? 'A candidate'} ${RAN_BLIND} in input.${columns[0]}. If that is not meant, attach them with {{ input | question }}.`,
    );
    return undefined;
  };
}

/** A rescoring compiles no plan, so it keeps what its sweep found. */
export function recallBlindTrials({ trials }: SweepRecord): BlindTrialCheck {
  return ({ number }, { notes }) => {
    const { reason, error, warnings = [] } = trials[number] ?? {};
    for (const text of warnings) if (text.includes(RAN_BLIND)) notes.addWarning(text);
    return reason === 'files_unseen' ? (error ?? undefined) : undefined;
  };
}

function listFileColumns(input: Json, isWanted = (_: FileRef): boolean => true): string[] {
  return isObject(input) ? Object.keys(input).filter((column) => listFiles(input[column]).some(isWanted)) : [];
}
