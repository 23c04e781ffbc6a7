// Other people's programs read what `export` writes of a sweep.
import { resolve } from 'node:path';
import { chromium } from 'playwright-core';
import { Experiment } from 'sim-agent';
import { expect, onTestFinished, test } from 'vitest';
import { sweepDesk } from '../support/call-study.ts';
import { stepsStudy } from '../support/environments.ts';
import { CLIENT, findFramework, launchOffline, programPlan } from '../support/programs.ts';
import { freePort, program } from '../support/servers.ts';
import { launch, promptOf, until } from '../support/study.ts';
import { experiment, jsonl, ONE, range } from '../support/sweeps.ts';

async function runPython({ dir }, script) {
  const done = await launchOffline([findFramework('analysis', 'python'), '-c', script], { cwd: dir });
  expect(done.stderr).toBe('');
  return done.json();
}

const SUM_TABLES = `
import duckdb, json, pandas
sums = {}
for file, read in [('c.jsonl', lambda f: pandas.read_json(f, lines=True)), ('c.csv', pandas.read_csv), ('c.parquet', pandas.read_parquet)]:
    sums['duckdb ' + file] = duckdb.sql(f"""SELECT variant, sum(inputTokens)::INT, sum(outputTokens)::INT, round(sum(costUsd), 9), avg("score.right"), max("row"), max(length(reply))
        FROM '{file}' GROUP BY variant ORDER BY variant DESC""").fetchall()
    sums['pandas ' + file] = [[name, int(own.inputTokens.sum()), int(own.outputTokens.sum()), round(own.costUsd.sum(), 9), float(own['score.right'].mean()), int(own.row.max()), own.reply.str.len().max().item()]
        for name, own in read(file).groupby('variant', sort=False)]
print(json.dumps({'sums': sums, 'year': int(pandas.read_parquet('c.parquet').time.max().year)}, default=int))`;

test("DuckDB and pandas read the table in each format, and its tokens and cost add up to the report's", async () => {
  const user = await sweepDesk();
  for (const file of ['c.jsonl', 'c.csv', 'c.parquet']) await user.cli(`export latest --format calls --out ${file}`);
  const { sums, year } = await runPython(user, SUM_TABLES);
  const wanted = user.variants.map(({ name, usage }) => [name, usage.inputTokens, usage.outputTokens, usage.costUsd]);
  expect(wanted[1]).toEqual(['../with_tool', 80, 24, 0.128]);
  expect(Object.keys(sums)).toHaveLength(6);
  // In CSV, a quote stands before a reply that starts like a formula.
  for (const [reader, rows] of Object.entries(sums))
    expect(rows, reader).toEqual(wanted.map((row) => [...row, 0.5, 2, reader.endsWith('csv') ? 34 : 33]));
  expect(year).toBe(new Date().getUTCFullYear());
});

const READ_LOGS = `
import json
from inspect_ai.log import list_eval_logs, read_eval_log
def describe(info):
    log, head = read_eval_log(info, resolve_attachments='full'), read_eval_log(info, header_only=True)
    first = log.samples[0]
    return {
        'task': head.eval.task, 'status': head.status,
        'means': {score.name: score.metrics['mean'].value for score in head.results.scores if score.metrics},
        'tokens': sum(usage.input_tokens for usage in head.stats.model_usage.values()),
        'scores': sorted([sample.id, sample.epoch, sample.scores['right'].value] for sample in log.samples if sample.scores),
        'errors': sum(sample.error is not None for sample in log.samples),
        'events': [event.event for event in first.events],
        'messages': [[message.role, message.text] for message in first.messages if message.role != 'system'],
        'images': [part.image[:22] for message in first.messages for part in message.content_list if part.type == 'image'],
    }
print(json.dumps([describe(info) for info in sorted(list_eval_logs('logs'), key=lambda info: info.name)]))`;

test("Inspect's read_eval_log gives the same scores, and the conversations", async () => {
  const user = await sweepDesk();
  await user.cli('export latest --format inspect --out logs');
  const logs = await runPython(user, READ_LOGS);
  expect(logs).toMatchObject(
    user.variants.map(({ name, scores, usage }) => ({
      task: name,
      status: 'success',
      means: { right: scores.right.mean },
      tokens: usage.inputTokens,
      scores: user.lines.filter(({ variant }) => variant === name).map((at) => [at.row, at.repeat, at['score.right']]),
    })),
  );
  expect(logs[0].images).toEqual(['data:image/png;base64,']);
  expect(logs[1].events).toEqual(['span_begin', 'model', 'tool', 'model', 'span_end']);
  expect(logs[1].messages).toEqual([
    ['user', 'Where is order 1?'],
    ['assistant', ''],
    ['tool', 'on the shelf'],
    ['assistant', 'shipped'],
  ]);
});

test("Inspect's log has a mean that labels correct beside the scorer's own", async () => {
  const user = experiment(`(dataset "rows.jsonl" (gold answer)) ${ONE} (scorer right (match exact) (labels label))`, {
    'rows.jsonl': jsonl(range(30, (n) => ({ question: n, answer: n < 12 ? 'yes' : 'ja', label: Number(n < 24) }))),
  });
  await user.sweep(() => 'yes');
  await user.cli('export latest --format inspect --out logs');
  const script = `
import json
from inspect_ai.log import list_eval_logs, read_eval_log
print(json.dumps({name: each.value for name, each in read_eval_log(list_eval_logs('logs')[0]).results.scores[0].metrics.items()}))`;
  expect(await runPython(user, script)).toMatchObject({ mean: 0.4, corrected_mean: expect.closeTo(0.8) });
});

const SCANNER = `
from inspect_scout import Result, scanner
@scanner(messages='all', events=['tool'])
def quitting():
    async def scan(transcript):
        return Result(value=sum('I Give' in message.text for message in transcript.messages) + 10 * len(transcript.events))
    return scan`;

test('a scanner of Inspect Scout reads the messages and the events of each trial', async () => {
  const user = await sweepDesk();
  await user.cli('export latest --format inspect --out logs');
  user.write({ 'scanner.py': SCANNER });
  const command = [findFramework('analysis', 'scout'), 'scan', 'scanner.py', '-T', 'logs', '--display', 'plain'];
  expect(await launchOffline(command, { cwd: user.dir, env: { HOME: user.dir } })).toMatchObject({ code: 0 });
  const script = `import duckdb; print(sorted(int(row[0]) for row in duckdb.sql("SELECT value FROM 'scans/*/*.parquet'").fetchall()))`;
  expect(await runPython(user, script)).toEqual([0, 0, 1, 1, 10, 10, 11, 11]);
});

test("Inspect's viewer lists the logs, and shows a sample's transcript", async () => {
  const user = await sweepDesk();
  await user.cli('export latest --format inspect --out logs');
  const port = await freePort();
  const args = ['view', '--log-dir', 'logs', '--host', '127.0.0.1', '--port', String(port)];
  const env = { HOME: user.dir, XDG_DATA_HOME: user.dir };
  const viewer = launch(findFramework('analysis', 'inspect'), args, { cwd: user.dir, env });
  onTestFinished(async () => {
    viewer.child.kill('SIGKILL');
    await viewer.done;
  });
  const browser = await chromium.launch({ executablePath: program('chromium') });
  onTestFinished(() => browser.close());
  const url = `http://127.0.0.1:${port}/`;
  await until(async () => {
    if (viewer.child.exitCode !== null) throw new Error(`Inspect's viewer did not start:\n${viewer.printed.stderr}`);
    return (await fetch(url).catch(() => undefined))?.ok;
  });
  const page = await browser.newPage();
  const errors = [];
  page.on('pageerror', (error) => errors.push(error.message));
  await page.route(
    (address) => address.hostname !== '127.0.0.1',
    (route) => route.abort(),
  );
  const shows = (text) => expect.poll(() => page.locator('body').innerText(), { timeout: 20_000 }).toContain(text);
  await page.goto(url);
  await page.getByText('../with_tool').first().click();
  await shows('0.5');
  await page.getByText('Where is order 2?').first().click();
  await shows('on the shelf');
  await shows('I Give');
  expect(errors).toEqual([]);
});

test("a program's conversation reads from its start, and a trial that started over has each call once", async () => {
  const user = experiment(`(dataset "rows.jsonl" (gold answer)) ${ONE} (scorer right (match contains))`, {
    'rows.jsonl': '{"answer": "c"}',
    'plan.sexpr': programPlan('(samples 2)', '"test"'),
    'agent.mjs': `${CLIENT} const messages = [];
      for (const content of ['a', 'b', 'c']) {
        messages.push({ role: 'user', content });
        messages.push({ role: 'assistant', content: await ask('', { messages }) });
      }
      console.log(messages.at(-1).content);`,
  });
  const model = (request) => ({ text: promptOf(request), inputTokens: 5, outputTokens: 1 });
  const stop = new AbortController();
  let made = 0;
  const stopping = (request) => {
    if (++made === 5) stop.abort();
    return model(request);
  };
  const { journal, variants } = await user.sweep(stopping, { signal: stop.signal });
  const countTokens = () => [...Experiment.calls(journal)].reduce((sum, { inputTokens }) => sum + inputTokens, 0);
  expect(countTokens()).toBe(variants[0].usage.inputTokens);
  await user.cli('export latest --format inspect --out logs');
  expect(await runPython(user, READ_LOGS)).toMatchObject([
    { status: 'cancelled', errors: 1, scores: [], events: expect.arrayContaining(['model', 'sandbox']) },
  ]);

  expect((await Experiment.resume(journal, { model })).variants[0].usage.inputTokens).toBe(30);
  expect(countTokens()).toBe(30);
  const sample = ['model a', 'model b', 'model c', 'command c'];
  const lines = [...Experiment.calls(journal)];
  expect(lines.map(({ kind, reply }) => `${kind} ${reply}`)).toEqual([...sample, ...sample]);
  expect(lines[2]).toMatchObject({ prompt: 'c', continues: lines[1].key });
});

test("a command in an environment has a line below its tool's key, and find counts what it printed once", async () => {
  const user = stepsStudy('(environment) (scorer done (command "true" (in environment)))', {
    a: ['echo ABC | tr A-C x-z; exit 3'],
  });
  const journal = resolve(user.dir, (await user.sweep()).report.journal);
  const [, command, tool] = [...Experiment.calls(journal)];
  expect(command).toMatchObject({ kind: 'command', key: `${tool.key}/command`, reply: 'xyz\n', error: 'exit code 3' });
  expect(command.prompt).toContain('echo ABC | tr A-C x-z; exit 3');
  expect(tool).toMatchObject({ kind: 'tool', name: 'bash', error: 'failed', time: command.time });
  const { hits } = await Experiment.find(journal, 'xyz');
  expect(hits.filter(({ key }) => key.includes('tool')).map(({ key }) => key)).toEqual([tool.key]);
});
