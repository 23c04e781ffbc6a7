import { cleanText } from '../base/files.js';
import { asText } from '../base/json.js';
import type { Random } from '../base/random.js';
import { shuffled } from '../base/random.js';
import type { Compiled } from '../compiler/compiled.js';
import type { Effects } from '../effects/effects.js';
import type { CandidateEvent, PlanEdit } from '../journal/schemas/sweep-events.js';
import type { Template } from '../kit/templates/template.js';
import type { Model } from '../models/model.js';
import type { Row } from '../records/rows/row.js';
import type { SweepRecord } from '../records/sweeps/sweep-record.js';
import type { Study } from '../study/study.js';
import type { Variant } from '../study/variants.js';
import { withParams } from '../syntax/edit.js';
import { CopyCheck } from './copying.js';
import { compileEdit, identityOf, withTemplate } from './edits.js';
import type { Observation } from './feedback.js';
import { demosOf, feedbackText, partedAtDemos } from './feedback.js';
import type { Proposal } from './proposer.js';
import { propose } from './proposer.js';
import { compileChild, inputUsesOf, lostVariable, Rejection } from './rejection.js';
import type { Birth } from './search.js';
import type { ChildChange, OptimizeSettings } from './settings.js';
import { appliesTo, mostCallsOf, needsProposer, templateOf } from './settings.js';
import type { OptimizeTexts } from './texts.js';

type Parent = { edit: PlanEdit; text: string; compiled: Compiled };

/** What came of one change. */
type Draft = Pick<CandidateEvent, 'change' | 'edit' | 'rejected'> & { reason?: string };

/** Makes an optimisation's children, and rejects those that are not worth a trial. */
export class Breeder {
  private readonly copies: CopyCheck;
  /** The name of each candidate so far, by what it amounts to. */
  private readonly known = new Map<string, string>();

  constructor(
    private readonly study: Study,
    private readonly settings: OptimizeSettings,
    private readonly record: SweepRecord,
    private readonly texts: OptimizeTexts,
    feedbackRows: Row[],
  ) {
    this.copies = new CopyCheck(feedbackRows);
  }

  /** Makes a recorded candidate ready to run. */
  admit({ place, parent, edit, rejected }: CandidateEvent): void {
    if (!edit || rejected !== null) return;
    const name = this.record.start.variants[place]?.name ?? '';
    this.known.set(identityOf(this.study, edit), name);
    if (parent !== null)
      this.study.variants[place] = { name, oracles: [], compiled: compileEdit(this.study, edit), edit };
  }

  canBeParent(compiled: Compiled): boolean {
    return this.settings.changes.some((change) => appliesTo(change, compiled));
  }

  async child(
    { place, parent }: Birth,
    seen: Observation[],
    effects: Effects,
  ): Promise<Omit<CandidateEvent, 'proposing'>> {
    const edit = this.record.candidates?.[parent]?.edit as PlanEdit;
    const from = { edit, text: edit.text, compiled: (this.study.variants[parent] as Variant).compiled };
    const random = effects.random('change');
    const applicable = shuffled(
      this.settings.changes.filter((change) => appliesTo(change, from.compiled)),
      random,
    );
    let draft: Draft | undefined;
    // A change that needs no proposer may have nothing new to offer, and then another is tried.
    for (const change of applicable) {
      draft = await this.apply(change, from, seen, effects, random);
      if (draft.rejected === null || needsProposer(change)) break;
    }
    const { reason = null, ...made } = draft as Draft;
    const canBeParent = made.rejected === null && this.canBeParent(compileEdit(this.study, made.edit as PlanEdit));
    return { type: 'candidate', place, parent, reason, ...made, canBeParent };
  }

  private async apply(
    change: ChildChange,
    from: Parent,
    seen: Observation[],
    effects: Effects,
    random: Random,
  ): Promise<Draft> {
    if (change.kind === 'vary') return this.vary(change, from, random);
    if (change.kind === 'demos') return this.addDemos(change, from, seen);
    const rewrite = change.kind === 'tune' ? this.templateRewrite(change, from) : this.planRewrite(from);
    const shown = seen.map(({ row }) => row);
    let edit: PlanEdit | null = null;
    const problemWith = ({ text }: Proposal): string | undefined => {
      const clean = cleanText(text).trim();
      edit = rewrite.editFor(clean);
      return this.problemWith(
        edit,
        from,
        (compiled) => rewrite.lostIn(compiled) ?? this.copies.problemWith(rewrite.text, clean, shown),
      );
    };
    const { proposer, repairs } = this.settings;
    const prompt = rewrite.prompt(feedbackText(seen, this.texts));
    const { proposal, problem } = await propose(prompt, problemWith, {
      model: proposer as Model,
      repairs,
      texts: this.texts,
      effects,
    });
    return { change: rewrite.change, edit, reason: proposal?.reason, rejected: problem ?? null };
  }

  private templateRewrite({ agent, field }: ChildChange & { kind: 'tune' }, from: Parent): Rewrite {
    const template = templateOf(from.compiled, agent, field) as Template;
    const [demos, text] = partedAtDemos(template.text, this.texts);
    const variables = text.match(/\{\{.*?\}\}/gs)?.join(' and ') ?? 'whatever stands in braces';
    return {
      change: `tune ${agent} ${field}`,
      text,
      prompt: (feedback) => this.texts.get('tuneTemplate')({ agent, field, text, feedback, variables }),
      editFor: (proposed) => withTemplate(from.edit, agent, field, demos + proposed),
      lostIn: (compiled) => lostVariable(template.uses, (templateOf(compiled, agent, field) as Template).uses),
    };
  }

  private planRewrite(from: Parent): Rewrite {
    const text = from.text.trim();
    return {
      change: 'tune-plan',
      text,
      prompt: (feedback) => this.texts.get('tunePlan')({ text, feedback, calls: this.settings.maxCallsPerTrial }),
      editFor: (proposed) => ({ ...from.edit, text: `${proposed.replace(/^```\w*\n|\n```$/g, '')}\n` }),
      lostIn: (compiled) => lostVariable(inputUsesOf(from.compiled), inputUsesOf(compiled)),
    };
  }

  private vary({ param, values }: ChildChange & { kind: 'vary' }, from: Parent, random: Random): Draft {
    let draft: Draft | undefined;
    for (const value of shuffled(values, random)) {
      const edit = { ...from.edit, text: withParams(from.text, { [param]: value }) };
      // The user wrote these values, so they may name what the parent does not.
      draft = { change: `vary ${param}=${asText(value)}`, edit, rejected: this.problemWith(edit, undefined) ?? null };
      if (draft.rejected === null) break;
    }
    return draft as Draft;
  }

  private addDemos({ agent, count }: ChildChange & { kind: 'demos' }, from: Parent, seen: Observation[]): Draft {
    const change = `demos ${agent}`;
    const demos = demosOf(seen, agent, count, this.texts);
    if (demos === undefined)
      return { change, edit: null, rejected: 'its parent solved none of these feedback rows, so there is no example' };
    const [, text] = partedAtDemos(templateOf(from.compiled, agent, 'prompt')?.text ?? '', this.texts);
    const edit = withTemplate(from.edit, agent, 'prompt', demos + text);
    return { change, edit, rejected: this.problemWith(edit, from) ?? null };
  }

  private problemWith(
    edit: PlanEdit,
    from: Parent | undefined,
    more?: (compiled: Compiled) => string | undefined,
  ): string | undefined {
    try {
      const compiled = compileChild(this.study, edit, from);
      const twin = this.known.get(identityOf(this.study, edit));
      const [calls, most] = [mostCallsOf(compiled), this.settings.maxCallsPerTrial];
      if (twin !== undefined) return `it is a repeat of ${twin}`;
      return (
        more?.(compiled) ??
        (calls > most ? `it could make ${calls} calls, and max-calls-per-trial is ${most}` : undefined)
      );
    } catch (error) {
      if (error instanceof Rejection) return error.message;
      throw error;
    }
  }
}

/** A text that the proposer is to write anew. */
interface Rewrite {
  change: string;
  text: string;
  prompt(feedback: string): string;
  editFor(proposed: string): PlanEdit;
  lostIn(child: Compiled): string | undefined;
}
