import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { CAMPAIGN, driven, EACH_DRIVER, versatile } from '../support/drivers.ts';
import { forcingTools, startOllama, terminal } from '../support/servers.ts';
import { BIN, launch } from '../support/study.ts';

describe('on real Ollama', () => {
  let ollama;
  beforeAll(async () => {
    ollama = await startOllama();
    await ollama.create('tooled', { tools: true, context: 16384 });
  });
  afterAll(() => ollama?.stop());

  test.each(EACH_DRIVER)('%s runs, and replays with no server', async (name, args, stdin) => {
    const proxy = await forcingTools(ollama.host, ({ messages, tools }) => {
      const results = messages.filter(({ role }) => role === 'tool').length;
      if (tools[0].function.name === 'choose')
        return results === 0 && { name: 'choose', arguments: { choice: 'climb_wall' } };
      return results < 2
        ? { name: 'send_message', arguments: { text: 'hello' } }
        : { name: 'finish_simulation', arguments: { summary: 'seen' } };
    });
    const folder = driven({
      top: '(model short "tooled" (max-tokens 80) (context 16384)) (model long "tooled" (max-tokens 3000) (context 16384))',
    });
    const writesJson = ['story', 'generate', 'chat'].includes(name);
    const models =
      name === 'generate'
        ? ['--driver-model', 'tooled']
        : ['--model', 'short', '--driver-model', writesJson ? 'long' : 'short'];
    const ran = await folder.drive([...args, ...models], { stdin, env: { OLLAMA_HOST: proxy.host } });
    expect(ran).toMatchObject({ status: 'completed', error: null });
    if (name !== 'generate') expect(ran.scenario.turns).toBeGreaterThanOrEqual(name === 'story' ? 1 : 2);
    if (name === 'campaign') expect(ran.scenario.details.path[0].by).toBe('tool');
    expect((await folder.cli('replay latest --json')).json().digest).toBe(ran.digest);
  });
});

describe('in a terminal', () => {
  const type = (term, line) => term.keys('-l', line).then(() => term.keys('Enter'));
  const answers = async (term, line, pattern) => {
    await type(term, line);
    await term.shows(pattern);
  };
  const expectClean = async (term) => {
    await answers(term, 'stty -a | tr " " "\\n" | grep -cxE "icanon|echo" | sed s/^/modes:/', /modes:2/);
    expect(await term.tmux('display', '-p', '#{alternate_on} #{cursor_flag} #{wrap_flag}')).toBe('0 1 1\n');
  };
  const echoing = ({ messages }) => ({
    toolCalls: [
      {
        name: 'send_message',
        arguments: { text: `relayed ${messages.findLast(({ role }) => role === 'user').content.slice(-30)}` },
      },
    ],
  });
  const subject = ({ input }) => `\u001b[2Jgot ${input.length} 文字 ${'word '.repeat(20)}end`;
  const DRIVER = '--driver-model function:driver.mjs';

  test('chat takes each command, stops on Ctrl-C, and resumes', async () => {
    const folder = driven();
    const term = await terminal(folder, `chat plan.sexpr ${DRIVER}`);
    await term.shows(/Type a message/);
    await answers(term, 'hello', /< I have heard: hello/);
    await term.tmux('resize-window', '-x', '50', '-y', '20');
    await answers(term, '/scene a storm', /hello \+ a storm/);
    await answers(term, '/status', /Status: 2 turns/);
    await answers(term, '/save kept.yaml', /Saved 3 percepts/);
    await answers(term, '/new', /remembers nothing/);
    await term.keys('C-c');
    await term.shows(/To go on: sim-agent resume/);
    await expectClean(term);
    await answers(
      term,
      `clear; '${process.execPath}' '${BIN}' resume latest`,
      /Type a message[\s\S]*remembers nothing\.\s+>\s*$/,
    );
    await answers(term, 'again', /heard: again/);
    await answers(term, '/quit', /completed/);
    expect((await folder.cli('replay latest')).code).toBe(0);
  });

  test('probe takes guidance and each command, at two sizes, and what was typed replays', async () => {
    const folder = driven({ driver: echoing, subject });
    const term = await terminal(folder, `probe plan.sexpr --goal first --turns 5000 ${DRIVER}`, { SLOW: '150' });
    await term.shows(/> relayed Goal: first[\s\S]*── log[\s\S]*\[causal\]/);
    await answers(term, 'try pears', /> relayed .*try pears/);
    await answers(term, '/new second goal', /> relayed .*second goal/);
    await answers(term, '/persona confused', /persona is now confused/);
    await answers(term, '/pause', /Paused/);
    await answers(term, '/status', /Status: \d+ turns/);
    await term.tmux('resize-window', '-x', '50', '-y', '30');
    await term.shows(/── log ─{43}\n/);
    await answers(term, '/report', /Report so far:\s+respond/);
    expect((await term.tmux('capture-pane', '-p')).split('\n').at(-2)).toMatch(/^>/);
    await answers(term, '/resume', /Report so far[\s\S]*> relayed/);
    await answers(term, '/cancel', /Cancelled[\s\S]*completed/);
    await expectClean(term);
    expect((await folder.cli('replay latest --json')).json().scenario.details).toMatchObject({
      goal: 'second goal',
      persona: 'confused',
    });
  });

  test('play stops on Ctrl-C, with the terminal clean and the command to resume', async () => {
    const folder = driven({
      subject,
      driver: `(request) => request.messages.at(-1).content.includes('says: wolves') ? 'Wolves come.' : (${versatile})(request)`,
      files: { 'arc.yaml': 'phases: [{ name: long, instruction: go, turns: 5000 }]' },
    });
    const term = await terminal(folder, `play plan.sexpr --goal x --arc arc.yaml ${DRIVER}`, { SLOW: '150' });
    await term.shows(/< \\u001b\[2Jgot/);
    await term.tmux('resize-window', '-x', '120', '-y', '40');
    await answers(term, 'wolves', /> Wolves come/);
    await term.keys('C-c');
    await term.shows(/To go on: sim-agent resume/);
    await expectClean(term);
  });

  test('in a campaign, a person chooses and adds role-play', async () => {
    const folder = driven({ files: { 'campaign.yaml': CAMPAIGN } });
    const term = await terminal(folder, 'play plan.sexpr campaign.yaml --choose');
    await term.shows(/Your choice\?/);
    await type(term, 'A dog barks.');
    await answers(term, 'climb', /climb_wall, which was yours[\s\S]*A dog barks[\s\S]*Nobody looks up[\s\S]*completed/);
    expect((await folder.cli('replay latest --json')).json().scenario.details.path[0].by).toBe('person');
  });
});

test.each([['chat'], ['probe --goal []'], ['play campaign.yaml --choose']])(
  '%s ends by itself on a pipe that stays open',
  async (line) => {
    const [command, ...args] = line.split(' ');
    const script = `const { execFile } = require('node:child_process');
    execFile(process.execPath, process.argv.slice(1), (error, out, log) => { console.log(out + log); process.exit(error ? 1 : 0); });`;
    const { code, stdout } = await launch(
      process.execPath,
      ['-e', script, BIN, command, 'plan.sexpr', ...args, '--driver-model', 'function:driver.mjs'],
      { cwd: driven().dir },
    ).done;
    expect([code, stdout.includes('completed'), stdout.includes('\u001b')]).toEqual([0, true, false]);
  },
);
