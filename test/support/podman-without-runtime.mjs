// A `podman` for machines on which no container starts. The real one reads every flag, and does all but `run` and `exec`.
// For those, a container is only created, and its commands run in its folder under bubblewrap.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';

const [verb, ...args] = process.argv.slice(2);
const { REAL_PODMAN, STAND_IN_STATE } = process.env;
const podman = (...words) => execFileSync(REAL_PODMAN, words, { encoding: 'utf8' }).trim();
const pidFile = (name) => `${STAND_IN_STATE}/${name}.pid`;
const enter = (name, kinds) => ['--target', readFileSync(pidFile(name), 'utf8'), ...kinds];
const exitAs = ({ status }) => process.exit(status ?? 137);

if (verb === 'run') {
  const [name, network] = ['--name', '--network'].map((flag) => args[args.indexOf(flag) + 1]);
  podman('create', ...args.filter((word) => word !== '--init'));
  const command = [args[args.indexOf('--entrypoint') + 1], ...args.slice(args.indexOf('--') + 2)];
  const shared = /^container:(.*)/.exec(network)?.[1];
  const flags = [
    '--bind',
    podman('mount', name),
    '/',
    '--proc',
    '/proc',
    '--dev',
    '/dev',
    '--unshare-pid',
    '--info-fd',
    '3',
  ];
  const [program, ...words] = shared ? ['nsenter', ...enter(shared, ['--net']), 'bwrap'] : ['bwrap', '--unshare-net'];
  const child = spawn(program, [...words, ...flags, ...command], { stdio: ['inherit', 'pipe', 'inherit', 'pipe'] });
  writeFileSync(pidFile(name), String(JSON.parse(Buffer.concat(await child.stdio[3].toArray()))['child-pid']));
  child.stdout.pipe(process.stdout);
  child.on('close', () => {
    rmSync(pidFile(name));
    spawnSync(REAL_PODMAN, ['rm', '--force', name]);
  });
} else if (verb === 'exec') {
  const at = args.findIndex((word) => word.startsWith('sim-agent-'));
  if (!existsSync(pidFile(args[at]))) process.exit(125);
  const variables = args.slice(0, at).filter((word) => word.includes('='));
  const env = { PATH: process.env.PATH, ...Object.fromEntries(variables.map((pair) => pair.split(/=(.*)/s, 2))) };
  const words = [...enter(args[at], ['--mount', '--pid', '--net']), ...args.slice(at + 1)];
  exitAs(spawnSync('nsenter', words, { stdio: 'inherit', env }));
} else exitAs(spawnSync(REAL_PODMAN, [verb, ...args], { stdio: 'inherit' }));
