import { asText, isObject } from '../../base/json.js';
import { normalised } from '../../replies/answers/text.js';
import type { Prediction } from '../../stats/metrics.js';
import type { Row } from '../rows/row.js';

/** A trial of the row at this place, with its gold and its answer as its scorer read them. */
export type Answered = { row: number; gold: string; answer: string | undefined; isRight: boolean };

/** Tells which class each answer names, from what the rows' golds and choices spell. */
export class Predictions {
  /** For each row, the spellings of its gold, and its choices by their labels. */
  private readonly golds: string[][] = [];
  private readonly choices: Map<string, string>[] = [];
  private readonly choiceSets = new Set<string>();

  addRow({ gold, input }: Row): void {
    this.golds.push([gold].flat().map(asText));
    if (this.choiceSets.size > 1) return;
    const given = isObject(input) && Array.isArray(input.choices) ? input.choices.filter(isObject) : [];
    const choices = new Map(given.map(({ label, text }) => [asText(label), asText(text).trim().toLowerCase()]));
    this.choiceSets.add(JSON.stringify([...choices.values()].sort()));
    this.choices.push(choices);
  }

  /** A right answer has its gold's class. A wrong one has the class for which the same answer was right, or that it spells. */
  classify<Trial extends Answered>(given: Trial[]): (Trial & Prediction)[] {
    const trials = given.map((each) => ({
      ...each,
      gold: this.nameClass(each.gold, each.row),
      answer: each.answer && this.nameClass(each.answer, each.row),
    }));
    const classes = new Map<string, string>();
    for (const { isRight, answer, gold } of trials) if (isRight && answer) classes.set(answer, gold);
    for (const { row, gold } of trials) {
      classes.set(gold, gold);
      for (const spelling of this.golds[row] ?? []) classes.set(this.nameClass(spelling, row), gold);
    }
    // Only this goes without punctuation, since C and C++ are two classes.
    const loosely = new Map([...classes].map(([spelling, name]) => [normalised(spelling), name]));
    return trials.map((each) => {
      const named = classes.get(each.answer ?? '') ?? loosely.get(normalised(each.answer ?? ''));
      // An override may have failed an answer that spells the gold.
      return { ...each, predicted: each.isRight ? each.gold : named === each.gold ? undefined : named };
    });
  }

  /** Where all rows choose among the same texts, those are the classes, whatever label a row gives each. */
  private nameClass(text: string, row: number): string {
    const name = text.trim().toLowerCase();
    return (this.choiceSets.size === 1 && this.choices[row]?.get(name.toUpperCase())) || name;
  }
}
