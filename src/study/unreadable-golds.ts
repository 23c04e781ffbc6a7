import { SimAgentError } from '../base/errors.js';
import type { Json } from '../base/json.js';
import { asText } from '../base/json.js';
import { oneLine, plural } from '../base/text.js';
import type { GoldMisfit } from '../dataset/choices.js';
import type { GoldCheck } from '../dataset/rows.js';
import type { Scorers } from '../scoring/score-trial.js';

const MOST_LISTED = 50;
const GOLD_CHARACTERS = 60;

/** The rows whose golds are unreadable for one cause. `first` names a row, the cause and the cure. */
type Group = { first: string; count: number; others: string[] };

/** Takes note of each gold that cannot be read, to leave its row out or to refuse them all in one message. */
export class UnreadableGolds implements GoldCheck {
  /** How many rows are left out. */
  skipped = 0;
  private admitted = 0;
  private refused = 0;
  private readonly groups = new Map<string, Group>();

  constructor(
    private readonly scorers: Scorers,
    /** The dataset has `(unreadable skip)`, which holds for every scorer. */
    private readonly skipsAll = false,
  ) {}

  get maySkip(): boolean {
    return this.skipsAll || this.scorers.list.some(({ method }) => method.skipsUnreadable);
  }

  admits(gold: Json, place: string): boolean {
    const objections = this.scorers.list.flatMap(({ name, method }) => {
      const problem = method.problemWith?.(gold);
      return problem ? { name, method, problem } : [];
    });
    // A row that one scorer leaves out never reaches the others.
    const skipping = objections.find(({ method }) => this.skipsAll || method.skipsUnreadable);
    const objection = skipping ?? objections[0];
    if (!objection) {
      this.admitted += 1;
      return true;
    }
    const { name, method, problem } = objection;
    const isBlank = problem === method.problemWith?.(null);
    this.add(isBlank ? 'blank' : `scorer ${name}`, { place, gold, problem }, skipping !== undefined);
    return false;
  }

  addMisfit(misfit: GoldMisfit): void {
    this.add(`choices ${misfit.cure}`, misfit, this.maySkip);
  }

  /** Throws if some gold is refused, or if no row is left. */
  check(source: string): void {
    if (this.refused > 0) {
      throw new SimAgentError(
        `${this.listRows().join('\n')}\nIn all, ${plural(this.refused, 'gold')} of ${source} cannot be read. To leave such rows out, add (unreadable skip) to the scorer or to the dataset.`,
      );
    }
    if (this.skipped > 0 && this.admitted === 0)
      throw new SimAgentError(
        `${this.listRows().join('\n')}\n(unreadable skip) leaves out every row that was taken from ${source}, so none is left. Check (gold …) and the kind of (match …), or take more rows.`,
      );
  }

  private add(
    cause: string,
    { place, gold, problem }: { place: string; gold: Json; problem: string },
    isSkipped: boolean,
  ): void {
    // Once a gold is refused, the message is about those alone.
    if (!isSkipped && this.refused === 0) this.groups.clear();
    if (isSkipped) this.skipped += 1;
    else this.refused += 1;
    if (isSkipped && this.refused > 0) return;
    const group = this.groups.get(cause);
    if (!group) return void this.groups.set(cause, { first: `${place}: ${problem}`, count: 1, others: [] });
    group.count += 1;
    if ((this.refused || this.skipped) <= MOST_LISTED)
      group.others.push(`  ${place}: "${oneLine(asText(gold), GOLD_CHARACTERS)}"`);
  }

  private listRows(): string[] {
    return [...this.groups.values()].flatMap(({ first, count, others }) => {
      if (count === 1) return first;
      const heading = `The same goes for ${plural(count - 1, 'more row')}${others.length > 0 ? ':' : '.'}`;
      const unlisted = count - 1 - others.length;
      return [first, heading, ...others, ...(unlisted > 0 && others.length > 0 ? [`  and ${unlisted} more`] : [])];
    });
  }
}
