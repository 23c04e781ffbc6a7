import type { VariantReport } from '../records/reports/report-types.js';
import { identifyModel } from '../records/scores/pools.js';

type Named = Pick<VariantReport, 'model' | 'models'>;

const FILE_ENDING = /\.(m?[jt]s|gguf|safetensors|bin)$/i;

/** A report's models as a reader is shown them: by the last part of a path, and with more of it only where two are alike. */
export class ModelNames {
  private readonly short = new Map<string, string>();

  constructor(variants: Named[]) {
    const all = [
      ...new Set(variants.flatMap(({ model, models }) => [...(model === undefined ? [] : [model]), ...models])),
    ];
    // A name that a study gave a model stands for one of these, and is no other model.
    const real = all.filter((model) => isPath(model) || variants.some(({ models }) => models.includes(model)));
    for (const model of all.filter(isPath)) {
      const others = real.filter((other) => identifyModel(other) !== identifyModel(model)).map(splitPath);
      const parts = splitPath(model);
      const isShared = (count: number): boolean =>
        others.some((other) => String(other.slice(-count)) === String(parts.slice(-count)));
      let count = 1;
      while (count < parts.length && isShared(count)) count += 1;
      this.short.set(model, parts.slice(-count).join(' '));
    }
  }

  /** Nobody may take a script's scores for a model's, so a function says what it is. */
  describe(model: string): string {
    return model.startsWith('function:') ? `the function ${this.shorten(model)}` : this.shorten(model);
  }

  shorten(model: string): string {
    return this.short.get(model) ?? model;
  }

  /** For a text with names of variants in it, like `vote[model=function:models/small.mjs]`. */
  shortenWithin(text: string): string {
    let shown = text;
    for (const [model, short] of this.short)
      for (const end of ',]') shown = shown.replaceAll(`=${model}${end}`, () => `=${short}${end}`);
    return shown;
  }
}

function isPath(model: string): boolean {
  return /[/\\]/.test(model) || FILE_ENDING.test(model);
}

function splitPath(model: string): string[] {
  return model
    .replace(FILE_ENDING, '')
    .replace(/^([\w-]+):(?=.*[/\\])|^(function):/, '$1$2/')
    .split(/[/\\]/)
    .filter((part) => !/^\.{0,2}$/.test(part));
}
