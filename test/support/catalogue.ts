import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { Experiment } from 'sim-agent';
import { expect } from 'vitest';
import { LAYOUTS, SECRET } from './catalogue-rows.ts';
import { sha256 } from './file-server.ts';
import { study } from './study.ts';

/** Keeps each request. It gives the first reply whose cue is in the prompt, and puts a choice's letter for `<<TEXT>>`. */
const MODEL = String.raw`
  import { appendFileSync, readFileSync } from 'node:fs';
  export default ({ input, messages }) => {
    appendFileSync('requests.jsonl', JSON.stringify({ input, messages }) + '\n');
    const prompt = messages.map(({ content }) => content).join('\n');
    const [, reply] = JSON.parse(readFileSync('replies.json', 'utf8')).find(([cue]) => prompt.includes(cue));
    return reply.replace(/<<(.*?)>>/g, (_, text) => prompt.split('\n').find((line) => line.slice(3) === text)[0]);
  };`;

/** Passes a reply that has the known answer in it. */
const JUDGE = `export default ({ messages: [{ content }] }) => {
  const [known, reply] = ['known', 'reply'].map((tag) => content.split(new RegExp('</?' + tag + '>'))[1]);
  return 'That is plain.\\n**Grade:** ' + (reply.includes(known) ? 'Correct' : reply.includes('not know') ? 'unattempted' : 'incorrect');
};`;

/** Where a mirror has the files of an address. */
function listMirrorPaths(address) {
  const path = address.replace(/^hf:\/\/(.*?)@/, 'huggingface.co/$1/resolve/').replace('https://', '');
  const [, before, names, after] = /^(.*)\{(.*)\}(.*)$/.exec(path) ?? [];
  if (names) return names.split(',').map((name) => before + name + after);
  return [path.replace('*/validation-*', 'Art_Theory/validation-00000-of-00001')];
}

/** A folder in which `init` has written a benchmark, whose mirror has rows of our own. Only the study's pins are edited. */
export async function initOnOwnRows(name, { flags = [], rows = LAYOUTS[name].rows } = {}) {
  const folder = study({ 'model.mjs': MODEL, 'judge.mjs': JUDGE });
  expect(await folder.cli(['init', '--benchmark', name, ...flags])).toMatchObject({ code: 0 });
  const edit = (from, to) => folder.write({ 'study.sexpr': folder.read('study.sexpr').replace(from, to) });
  const content = LAYOUTS[name].write(rows);
  const paths = listMirrorPaths(/\(dataset "(.*?)"/.exec(folder.read('study.sexpr'))[1]);
  folder.write(Object.fromEntries(paths.map((path) => [`mirror/${path}`, content])));
  edit(/"[\da-f]{64}"/g, `"${sha256(content)}"`);

  const env = { SIM_AGENT_MIRROR: folder.path('mirror'), XDG_CACHE_HOME: folder.path('cache') };
  const cli = (command) => folder.cli(command, { env });
  const sweep = async (flags = '') => {
    const { code, stdout, stderr, json } = await cli(`sweep study.sexpr --json ${flags}`.trim());
    expect(code, stderr + stdout).toBe(0);
    return { ...json(), trials: [...Experiment.trials(folder.path(json().journal))] };
  };
  return {
    ...folder,
    files: paths.map((path) => basename(path)),
    cli,
    edit,
    sweep,
    setJudge: (judge = 'function:judge.mjs') => edit('(model judge "test"', `(model judge "${judge}"`),
    /** Sweeps on a model that has a reply for each cue. */
    answer(replies, flags = '') {
      folder.write({ 'replies.json': JSON.stringify(replies) });
      return sweep(`--model function:model.mjs ${flags}`.trim());
    },
    readRequests: () =>
      existsSync(folder.path('requests.jsonl'))
        ? folder
            .read('requests.jsonl')
            .trimEnd()
            .split('\n')
            .map((line) => JSON.parse(line))
        : [],
  };
}

/** An entry runs on the test model, scores right replies 1 and wrong ones 0, and hands its plan no gold. */
export async function checkEntry(name) {
  const { replies, columns, groups = {} } = LAYOUTS[name];
  const entry = await initOnOwnRows(name);
  const listMeans = ({ variants: [{ scores }] }) => [...new Set(Object.values(scores).map(({ mean }) => mean))];

  const filler = await entry.sweep();
  expect(filler.variants).toMatchObject([{ failed: 0 }]);
  expect(filler.trials).toHaveLength(replies.length * entry.files.length);
  expect(listMeans(filler)).toEqual([0]);

  entry.setJudge();
  const right = await entry.answer(replies.map(([cue, reply]) => [cue, reply]));
  const wrong = await entry.answer(replies.map(([cue, , reply]) => [cue, reply]));
  expect([listMeans(right), listMeans(wrong)]).toEqual([[1], [0]]);
  const [{ groups: found = {} }] = Object.values(right.variants[0].scores);
  expect(Object.keys(found)).toEqual(Object.keys(groups));
  for (const [column, value] of Object.entries(groups)) expect(Object.keys(found[column])).toContain(value);

  const requests = entry.readRequests();
  expect(JSON.stringify(requests)).not.toMatch(SECRET);
  // A plan of one's own may print any column.
  expect([...new Set(requests.flatMap(({ input }) => Object.keys(input)))].sort()).toEqual(columns.split(' ').sort());
}
