import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { program } from '../support/servers.ts';
import { experiment, ONE } from '../support/sweeps.ts';

async function scoreOf(command, files = {}, prepare = () => {}) {
  const user = experiment(`(dataset "d.jsonl") ${ONE} (scorer runs (command ${command}))`, {
    'd.jsonl': '{"n": 1}',
    ...files,
  });
  prepare(user);
  return (await user.sweep()).lines[0]['score.runs'];
}

/** Has the C library count 64 cores, as on a large machine. */
const MANY_CORES = `#define _GNU_SOURCE
  #include <dlfcn.h>
  #include <sched.h>
  #include <unistd.h>
  long sysconf(int name) {
    if (name == _SC_NPROCESSORS_CONF || name == _SC_NPROCESSORS_ONLN) return 64;
    return ((long (*)(int))dlsym(RTLD_NEXT, "sysconf"))(name);
  }
  int sched_getaffinity(pid_t pid, size_t size, cpu_set_t *set) {
    CPU_ZERO_S(size, set);
    for (int core = 0; core < 64; core++) CPU_SET_S(core, size, set);
    return 0;
  }`;

test.each([
  ['as it is', '', 1],
  ["without the sandbox's variables", '"-u" "OPENBLAS_NUM_THREADS" "-u" "OMP_NUM_THREADS"', 0],
])('numpy on 64 cores, %s', async (_, unset, score) => {
  const code = 'import numpy; assert (numpy.ones((300, 300)) @ numpy.ones((300, 300))).max() == 300';
  const command = `"env" ${unset} "LD_PRELOAD=/mnt/lib/cores.so" "python3" "-c" "${code}" (mount "lib") (timeout-s 8)`;
  const compile = ({ path }) =>
    execFileSync(program('cc'), ['-shared', '-fPIC', '-o', path('lib/cores.so'), path('cores.c'), '-ldl']);
  expect(await scoreOf(command, { 'cores.c': MANY_CORES, 'lib/.keep': '' }, compile)).toBe(score);
});

const JAVA = `(file "Main.java" "public class Main { public static void main(String[] a) { System.out.println(new java.security.SecureRandom().nextInt(1) + Runtime.getRuntime().availableProcessors()); } }")`;

test.each([
  ['"java" "Main.java"'],
  ['"sh" "-c" "javac Main.java && test $(java Main) = 2"'],
  ['"java" "Main.java" (autonomy planning)'],
])("Debian's Java passes %s", async (command) => {
  expect(await scoreOf(`${command} ${JAVA}`)).toBe(1);
});

test.each([
  ['"sh" "-c" "cd . && no-such-tool test"', null],
  ['"python3" "-m" "no_such_tool"', null],
  ['"sh" "-c" "{{ input.tool }}"', 0],
  ['"python3" "-c" "import {{ input.tool }}"', 0],
])('a tool that is missing in %s gives the score %s', async (command, score) => {
  expect(await scoreOf(command, { 'd.jsonl': '{"tool": "made_up"}' })).toBe(score);
});
