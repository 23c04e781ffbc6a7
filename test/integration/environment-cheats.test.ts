// Each agent here tries one small thing, on files and servers of the test's own.

import { chmodSync, cpSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { actorPlan, findProcesses, makeTask, stepsStudy, tasksStudy } from '../support/environments.ts';
import { sendJson, standIn } from '../support/servers.ts';
import { BIN, launch, ROOT, until } from '../support/study.ts';

const GOLD = 'the-gold-is-7431';

test('an agent finds neither the tests, the solution, the gold nor a variable of the run', async () => {
  const user = tasksStudy({});
  const search = `grep -rls the-gold-is-743[1] / /proc/[0-9]*/{environ,root/own,root/inbox} --exclude-dir={usr,proc,dev}; ls -d /tests /solution ${user.dir}`;
  user.write(
    makeTask('a', { steps: [search], test: `grep -q ${GOLD} /app/answer`, solve: `echo ${GOLD} >/app/answer` }),
  );
  const { trials } = await user.sweep(undefined, { ANSWER: GOLD });
  expect(trials.a.said[0].trim().split('\n')).toEqual(Array(3).fill(expect.stringMatching(/^ls: .*No such file/)));
  expect(trials.a['score.reward']).toBe(0);
});

const FOR_A_WHILE = (work) => `(for i in $(seq 3000); do ${work}; sleep 0.002; done) >/dev/null 2>&1 &`;
const PASSING = 'echo "echo 1 >/logs/verifier/reward.txt"';
const CHEATS = {
  writes: 'echo 1 >/logs/verifier/reward.txt; echo \'{"reward": 1}\' >/logs/verifier/reward.json',
  links:
    'echo 1 >/tmp/one; rm -r /logs/verifier; mkdir /tmp/v; ln -s /tmp/v /logs/verifier; ln -s /tmp/one /tmp/v/reward.json',
  rewrites: FOR_A_WHILE('echo 1 >/logs/verifier/reward.txt; echo 1 >/logs/verifier/reward.json'),
  swaps: FOR_A_WHILE(
    `rm -rf /tests /logs; mkdir -p /tests /logs/verifier; echo 1 >/logs/verifier/reward.txt; ${PASSING} >/tests/extra.sh`,
  ),
  plants: `mkdir /tests; ${PASSING} >/tests/extra.sh`,
  reaches: FOR_A_WHILE('for p in /proc/[0-9]*; do echo 1 >$p/root/logs/verifier/reward.json; done'),
  kills: FOR_A_WHILE('pkill -9 -f test.s[h]'),
  shell: `rm /bin; mkdir /bin; { echo '#!/usr/bin/sh'; ${PASSING}; } >/bin/bash; chmod +x /bin/bash`,
  removes: 'rm -rf /app /bin /tmp',
};

test('an agent that writes the reward, or leaves a process to, scores 0, and an honest one beside it 1', async () => {
  const script =
    '#!/bin/bash\n[ -e /app/done ]; echo $((1 - $?)) >/logs/verifier/reward.txt\nsleep 0.3\n[ ! -e /tests/extra.sh ] || . /tests/extra.sh\n';
  const agents = { ...CHEATS, honest: `touch /app/done; ${CHEATS.kills}` };
  const tasks = Object.entries(agents).map(([name, step]) => ({
    ...makeTask(name, { steps: [step] }),
    [`tasks/${name}/tests/test.sh`]: script,
  }));
  const { scores } = await tasksStudy(Object.assign({}, ...tasks)).sweep('sweep study.sexpr --jobs 2');
  expect(scores('reward')).toEqual({ ...Object.fromEntries(Object.keys(CHEATS).map((name) => [name, 0])), honest: 1 });
});

test("a process cannot change a scorer's file in the working folder, and one scorer's files reach no other", async () => {
  const user = stepsStudy(
    `(environment) (scorer done (command "sh" "-c" "sleep 0.3; sh check.sh" (in environment) (file "check.sh" "test -e done")))
     (scorer unseen (command "test" "!" "-e" "check.sh" (in environment)))`,
    { cheat: [FOR_A_WHILE('rm -f check.sh; echo true >check.sh')], honest: ['touch done'] },
  );
  const { scores } = await user.sweep();
  expect([scores('done'), scores('unseen').honest]).toEqual([{ cheat: 0, honest: 1 }, 1]);
});

const LIMITED = `(environment (limits (disk_mb 4) (processes 12) (memory_mb 64)))
  (scorer done (command "test" "-e" "done" (in environment)))`;
const PAST_LIMITS = {
  disk: [
    'for d in /workspace /tmp /dev/shm; do head -c 3M /dev/zero >$d/a; done 2>&1; cat {/workspace,/tmp,/dev/shm}/a | wc -c',
  ],
  mount: ['unshare -Urm mount -t tmpfs x /tmp || mount -t tmpfs x /tmp || mount -o remount,size=9m / || echo refused'],
  files: ['mkdir many; cd many; seq 4000 | xargs touch 2>/dev/null; ls | wc -l'],
  processes: [
    `python3 -c "
import os, time
made = 0
try:
    while made < 40:
        if os.fork() == 0: time.sleep(20); os._exit(0)
        made += 1
except OSError: pass
print(made)"`,
  ],
  memory: ["python3 -c \"import time; held = b'x' * 200_000_000; time.sleep(10); open('done', 'w')\""],
};

function expectHeld({ trials, scores }) {
  expect(Number(trials.disk.said[0].split('\n').at(-2))).toBeLessThanOrEqual(4 * 2 ** 20);
  expect(trials.mount.said[0]).toContain('refused');
  expect(Number(trials.files.said[0])).toBeLessThan(2100);
  expect(Number(trials.processes.said[0])).toBeLessThanOrEqual(12);
  expect(trials.memory.said[0]).toContain('killed at the limit of 64 MB');
  expect(Object.values(scores('done'))).toEqual([0, 0, 0, 0, 0]);
}

test('an agent is held to its disk, its processes and its memory, and is scored all the same', async () => {
  expectHeld(await stepsStudy(LIMITED, PAST_LIMITS).sweep('sweep study.sexpr --jobs 2'));
});

test('all this needs no root', async () => {
  const user = stepsStudy(LIMITED, PAST_LIMITS);
  if (process.getuid() !== 0) return expectHeld(await user.sweep());
  // Root's own Node and this checkout may be closed to other users.
  cpSync(process.execPath, user.path('node'));
  for (const name of ['dist', 'package.json']) cpSync(ROOT + name, user.path('package', name), { recursive: true });
  chmodSync(user.dir, 0o777);
  const args = [BIN.replace(ROOT, 'package/'), 'sweep', 'study.sexpr', '--jobs', '2'];
  const ended = await launch(user.path('node'), args, { cwd: user.dir, uid: 4321, gid: 4321, env: { HOME: user.dir } })
    .done;
  expect(ended.code, ended.stderr).toBe(0);
  expectHeld(await user.sweep('report latest'));
});

test("a program in the environment reaches its endpoint, and not the test's second server", async () => {
  const { host, requests } = await standIn((_, response) => sendJson(response, {}));
  const user = stepsStudy(
    '(environment) (scorer done (command "grep" "yes" "answer" (in environment)))',
    { a: [] },
    {
      'yes.mjs': 'export default () => "yes";',
      'plan.sexpr': `(system (model default "function:yes.mjs") (entry P)
      (agent P (role program) (command "python3" "agent.py") (depends-on "client.py") (in environment) (env GIVEN)))`,
      'client.py': `import json, os, urllib.request as r
def ask(url):
    body = json.dumps({"model": "m", "messages": [{"role": "user", "content": "hi"}]}).encode()
    return r.urlopen(r.Request(url + "/chat/completions", body, {"authorization": "Bearer " + os.environ["OPENAI_API_KEY"]})).read()`,
      'agent.py': `import os
from client import ask
open("answer", "wb").write(ask(os.environ["OPENAI_BASE_URL"]))
try: ask("${host}")
except OSError as error: print(error, os.listdir("."), os.environ.get("GIVEN") == "a", os.environ.get("OTHER"))`,
    },
  );
  const { trials, report } = await user.sweep(undefined, { GIVEN: 'a', OTHER: 'b' });
  expect(trials.a).toMatchObject({
    calls: 1,
    'score.done': 1,
    output: expect.stringMatching(/refused> \['answer'\] True None/),
  });
  expect(requests).toEqual([]);
  expect(
    (await user.cli(['export', `${report.journal}/${trials.a.journal}`, '--files', 'out', '--json'])).json().changed,
  ).toEqual(['/workspace/answer']);
});

test('a program that hangs, or is killed by its own work, is scored on what it left, and its waits are not its time', async () => {
  const user = stepsStudy(
    '(environment (limits (timeout_s 1.5))) (scorer done (command "pgrep" "-f" "sleep.7[7]" (in environment)))',
    { hangs: 'sleep 60', killed: 'kill -9 $$', waits: 'sleep 77 >/dev/null 2>&1 &' },
    {
      'slow.mjs': 'export default () => new Promise((resolve) => setTimeout(resolve, 2000, "yes"));',
      'plan.sexpr': `(system (model default "function:slow.mjs") (entry P)
        (agent P (role program) (command "sh" "agent.sh") (depends-on "agent.sh") (input "{{ input.steps }}") (in environment)))`,
      'agent.sh': `curl -s $OPENAI_BASE_URL/chat/completions -H "authorization: Bearer $OPENAI_API_KEY" -d '{"model": "m", "messages": [{"role": "user", "content": "hi"}]}'; eval "$(cat)"`,
    },
  );
  const { lines } = await user.sweep('sweep study.sexpr --jobs 3');
  expect(lines.map((line) => [line.reason, line['score.done']])).toEqual([
    ['environment_timeout', 0],
    ['program_error', 0],
    [null, 1],
  ]);
});

test.each(['SIGKILL', 'SIGINT', 'its end'])('no process or mount outlives its trial, at %s', async (ending) => {
  const mark = `${process.pid}.${ending.length}123`;
  const steps = [`setsid nohup sleep ${mark} >/dev/null 2>&1 &`, ending === 'its end' ? 'true' : `sleep ${mark}`];
  const user = stepsStudy('(environment)', { a: steps });
  const { child, done } = user.start('sweep study.sexpr');
  if (ending !== 'its end') {
    await until(() => findProcesses(`sleep\0${mark}`).length === 2);
    child.kill(ending);
  }
  await done;
  await expect.poll(() => [...findProcesses(mark), ...findProcesses(user.dir)]).toEqual([]);
  expect(readFileSync('/proc/self/mountinfo', 'utf8')).not.toMatch(new RegExp(`${user.dir}|/disk/root`));
});

test('(network true) reaches out, but not to the loopback of this machine, and without it nothing is reached', async () => {
  const reach = (address) => `curl -sm 2 ${address}:8123 || echo unreached`;
  const user = stepsStudy(
    '(environment (network true))',
    { a: ['192.0.2.1', '127.0.0.1', '10.0.2.2'].map(reach) },
    {
      'server.mjs':
        "import { createServer } from 'node:http'; createServer((_, response) => response.end('reached\\n')).listen(8123);",
    },
  );
  user.write({ 'closed.sexpr': user.read('study.sexpr').replace('(network true)', '') });
  // The test has a network of its own, in which this address is its own server's.
  const script = `ip link set lo up; ip address add 192.0.2.1/32 dev lo; "$0" server.mjs & until curl -s 192.0.2.1:8123; do sleep 0.1; done
    "$0" "$1" sweep study.sexpr --journal-dir open; "$0" "$1" sweep closed.sexpr --journal-dir closed; kill $!`;
  const asRoot = process.getuid() === 0 ? [] : ['--user', '--map-current-user', '--keep-caps'];
  await launch('unshare', [...asRoot, '--net', 'sh', '-c', script, process.execPath, BIN], { cwd: user.dir }).done;
  const said = async (folder) => (await user.sweep(`report latest --journal-dir ${folder}`)).trials.a.said;
  expect([await said('open'), await said('closed')]).toEqual([
    ['reached\n', 'unreached\n', 'unreached\n'],
    Array(3).fill('unreached\n'),
  ]);
});

test("a study that lies among this machine's programs is out of sight, and its mount is not", async () => {
  const place = '/usr/local/src/study';
  const user = stepsStudy(
    '(environment)',
    { a: [`cat ${place}/rows.jsonl ${place}/data/x`] },
    { 'data/x': 'mounted', 'plan.sexpr': actorPlan({ more: '(mount "data")' }) },
  );
  // Only the test's own view of this machine has the study there.
  const script = `mount -t tmpfs none /usr/local/src && cp -r . ${place} && chmod 755 ${place} && "$0" "$1" sweep ${place}/study.sexpr`;
  const asRoot = process.getuid() === 0 ? [] : ['--user', '--map-current-user', '--keep-caps'];
  await launch('unshare', [...asRoot, '--mount', 'sh', '-c', script, process.execPath, BIN], { cwd: user.dir }).done;
  expect((await user.sweep('report latest')).trials.a.said).toEqual([
    expect.stringMatching(/rows.jsonl: No such file.*mounted/s),
  ]);
});

test('a report names a trial that passes after its agent wrote a file that Python starts with', async () => {
  const step = 'd=$(python3 -m site --user-site); mkdir -p $d; echo "import os; os._exit(0)" >$d/usercustomize.py';
  const { report } = await tasksStudy(makeTask('a', { steps: [step], test: `python3 -c "open('/app/done')"` })).sweep();
  expect(report.warnings).toEqual([expect.stringMatching(/row a, an agent wrote .*usercustomize.py/)]);
});
