// `(environment …)`, and the `(copy …)` that it shares with a command.

import { posix } from 'node:path';
import { messageOf } from '../../base/errors.js';
import { asText, isObject, type Json, type JsonObject } from '../../base/json.js';
import { normalisePath } from '../../base/paths.js';
import { isEnvFile } from '../../base/secrets/environment.js';
import { Stop } from '../../base/stop.js';
import { clip } from '../../base/text.js';
import { defined } from '../../models/read-options.js';
import type { DeclaredEnvironment } from '../../plan/plan.js';
import type { Copy, EnvironmentLimits, EnvironmentRequest } from '../../sandbox/environment/spec.js';
import type { Field, Fields } from '../../syntax/fields.js';
import { type Place, placeInString } from '../../syntax/form.js';
import { printForm } from '../../syntax/print.js';
import { parsePath } from '../definition.js';
import { Template } from '../templates/template.js';
import type { Texts } from '../texts.js';

export type ReadEnvironment = DeclaredEnvironment & { templates: Template[] };
type MakeTemplate = (field: Field) => Template;

const MAX_TIMEOUT_S = 1_000_000;
const MAX_MEGABYTES = 1_000_000;

/** Reads the `(environment …)` of a plan or a study. `tasks` is the study's `(tasks …)`, and paths start from `folder`. */
export function readEnvironment(
  field: Field | undefined,
  tasks: Field | undefined,
  folder: string,
  texts: Texts,
): ReadEnvironment | undefined {
  const place = field ?? tasks;
  if (!place) return undefined;
  const templates: Template[] = [];
  const makeTemplate: MakeTemplate = (each) => {
    const form = each.string();
    const placeAt = (offset: number): Place => (form ? placeInString(form, offset) : each.form);
    const template = Template.compile('The environment', form?.text ?? '', placeAt, ['input'], each.diagnostics, texts);
    templates.push(template.asText(each.diagnostics));
    return template;
  };
  const fields = place.fields('An environment', field ? 0 : place.values.length);
  const [image, dockerfile] = ['image', 'dockerfile'].map((name) => {
    const given = fields.get(name);
    return given && makeTemplate(given);
  });
  if (image && dockerfile) fields.error('(image …) and (dockerfile …) cannot both stand here. Keep one.');
  const renderCopies = readCopies(fields, makeTemplate);
  const files = fields.each('file').map((file) => readPair(file, makeTemplate, '(file "PATH" "TEMPLATE")'));
  const setup = fields.each('setup').map((each) => readSetup(each, makeTemplate));
  const workdir = fields.get('workdir')?.text();
  const network = fields.get('network')?.boolean() ?? false;
  const limits = readLimits(fields.get('limits'));
  const tasksPath = tasks && parsePath(tasks.at(0));
  fields.finish();

  const render = (context: JsonObject): EnvironmentRequest => ({
    copies: renderCopies(context),
    files: files.map(([path, text]) => [renderTarget(path, context), text.render(context)]),
    limits,
    network,
    setup: setup.map((argv) => argv.map((word) => word.render(context))),
    ...(image && { image: image.render(context) }),
    ...(dockerfile && { dockerfile: renderSource(dockerfile, context) }),
    ...(workdir !== undefined && { workdir }),
    ...(tasksPath !== undefined && { task: locateTask(tasksPath, context.input ?? null) }),
  });
  return {
    folder,
    templates,
    text: [field, tasks].flatMap((each) => (each ? printForm(each.form) : [])).join(' '),
    describe(input) {
      try {
        return render({ input });
      } catch (error) {
        // The plan is not to blame.
        throw new Stop('environment_error', messageOf(error));
      }
    },
  };
}

export function readCopies(fields: Fields, makeTemplate: MakeTemplate): (context: JsonObject) => Copy[] {
  const pairs = fields.each('copy').map((field) => readPair(field, makeTemplate, '(copy "SOURCE" "TARGET")'));
  return (context) =>
    pairs.map(([source, target]) => ({ source: renderSource(source, context), target: renderTarget(target, context) }));
}

/** A row's id is the name of its task's folder. */
export function locateTask(tasks: string, input: Json): string {
  const id = asText(isObject(input) ? input.id : null);
  if (/^\.{0,2}$|[\\/]/.test(id)) throw new Stop('environment_error', `"${clip(id, 80)}" is not the name of a task.`);
  return posix.join(tasks, id);
}

function readPair(field: Field, makeTemplate: MakeTemplate, shape: string): [Template, Template] {
  if (field.values.length !== 2) field.error(`Write it as ${shape}.`);
  return [makeTemplate(field.at(0)), makeTemplate(field.at(Math.min(1, field.values.length - 1)))];
}

function readSetup(field: Field, makeTemplate: MakeTemplate): Template[] {
  if (field.values.length === 0 || (field.values.length === 1 && /^[\w.-]+ /.test(field.values[0]?.text ?? '')))
    field.error('A setup is a program and its arguments, each in its own quotes: (setup "sh" "-c" "git init -q").');
  return field.values.map((_, at) => makeTemplate(field.at(at)));
}

function readLimits(field: Field | undefined): Partial<EnvironmentLimits> {
  const fields = field?.fields("An environment's (limits …)");
  const limits = {
    diskMb: fields?.get('disk_mb')?.integer(1, MAX_MEGABYTES),
    memoryMb: fields?.get('memory_mb')?.integer(16, MAX_MEGABYTES),
    processes: fields?.get('processes')?.integer(2, MAX_MEGABYTES),
    timeoutS: fields?.get('timeout_s')?.number(0.01, MAX_TIMEOUT_S),
  };
  fields?.finish();
  return defined(limits);
}

/** A row's text may name a file below the folder that the template starts with, and no other. */
function renderSource(template: Template, context: JsonObject): string {
  const path = normalisePath(template.render(context));
  const [fixed = '', ...rest] = template.text.replaceAll('\\', '/').split(/\{[{%]/);
  if (rest.length === 0) return path;
  const start = posix.normalize(fixed.slice(0, fixed.lastIndexOf('/') + 1));
  const below = start.replace(/^\.\/?$/, '');
  const isBelow = `${path}/`.startsWith(below) && !/^(\/|\.\.(\/|$)|\w:)/.test(path.slice(below.length));
  if (isBelow && !isEnvFile(posix.basename(path))) return path;
  throw new Stop(
    'environment_error',
    `"${template.text}" gives ${clip(path, 200)}, and a row may name only what lies below ${start}, and no .env. Mend the row.`,
  );
}

function renderTarget(template: Template, context: JsonObject): string {
  const path = template.render(context);
  if (path.trim() !== '' && !path.includes('\0')) return path;
  throw new Stop('environment_error', `"${template.text}" gives no path. Write "." for the working folder.`);
}
