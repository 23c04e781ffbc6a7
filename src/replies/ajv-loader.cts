// CommonJS, so that each draft is bundled and yet is evaluated only when a schema needs it, with no `await`.
import type { Ajv, Options } from 'ajv';

type AjvClass = new (options: Options) => Ajv;

export = {
  loadDraft7: (): AjvClass => require('ajv/dist/ajv.js'),
  loadDraft2019: (): AjvClass => require('ajv/dist/2019.js'),
  loadDraft2020: (): AjvClass => require('ajv/dist/2020.js'),
  addFormats: (ajv: Ajv): Ajv => require('ajv-formats')(ajv),
};
