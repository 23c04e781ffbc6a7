import fc from 'fast-check';

export const SEED = 20260301;

const leaf = fc.oneof(
  fc.record({ kind: fc.constant('worker'), cycles: fc.nat(2), samples: fc.integer({ min: 1, max: 3 }) }),
  fc.record({ kind: fc.constant('worker'), cycles: fc.constant(0) }),
);

const block = fc.letrec((tie) => ({
  block: fc.oneof(
    { maxDepth: 3, depthSize: 'medium' },
    leaf,
    fc.record({ kind: fc.constant('chain'), first: tie('block'), second: tie('block') }),
    fc.record({
      kind: fc.constant('gate'),
      body: tie('block'),
      pingpong: fc.integer({ min: 1, max: 3 }),
      repairs: fc.nat(1),
    }),
    fc.record({ kind: fc.constant('loop'), body: tie('block'), times: fc.integer({ min: 1, max: 3 }) }),
    fc.record({ kind: fc.constant('fan'), branches: fc.array(tie('block'), { minLength: 2, maxLength: 3 }) }),
  ),
})).block;

/** Plans whose chains, gates and fan-outs nest properly. Each block starts with a worker. */
export const nestedPlans = block.map((root) => {
  const agents = [];
  const add = (fields, onward) => {
    agents.push({ name: `A${agents.length}`, fields, onward, to: [] });
    return agents.at(-1);
  };
  const worker = (cycles = 0, more = '') =>
    add(
      `(role worker) (prompt "{{ from.size }} {{ critique }}") (self-critic "c") (revision "r") (limits (max_self_cycles ${cycles})) ${more}`,
      'send-to',
    );
  const build = (node) => {
    if (node.kind === 'worker') {
      const only = worker(node.cycles, node.samples ? `(samples ${node.samples})` : '');
      return { head: only, tail: only };
    }
    if (node.kind === 'chain') {
      const [first, second] = [build(node.first), build(node.second)];
      first.tail.to.push(second.head.name);
      return { head: first.head, tail: second.tail };
    }
    if (node.kind === 'gate') {
      const { head, tail } = build(node.body);
      const gate = add(
        `(role critic) (prompt "j") (repairs ${node.repairs}) (limits (max_pingpong ${node.pingpong})) (on-fail ${head.name})`,
        'on-ok',
      );
      tail.to.push(gate.name);
      return { head, tail: gate };
    }
    const head = worker();
    if (node.kind === 'loop') {
      const body = build(node.body);
      const loop = add(`(role loop) (times ${node.times}) (on-repeat ${body.head.name})`, 'on-done');
      for (const feeder of [head, body.tail]) feeder.to.push(loop.name);
      return { head, tail: loop };
    }
    const branches = node.branches.map(build);
    const join = worker(0, `(wait-for ${branches.map(({ tail }) => tail.name).join(' ')})`);
    for (const branch of branches) {
      head.to.push(branch.head.name);
      branch.tail.to.push(join.name);
    }
    return { head, tail: join };
  };
  const { head } = build(root);
  const text = agents.map(
    ({ name, fields, onward, to }) => `(agent ${name} ${fields} ${to.length > 0 ? `(${onward} ${to.join(' ')})` : ''})`,
  );
  return `(system (limits (max_iterations 5000) (max_agents 200)) (entry ${head.name})\n${text.join('\n')})`;
});

const SIZE = 5;
const targets = (minLength) => fc.uniqueArray(fc.nat(SIZE - 1), { minLength, maxLength: 2 });
const tangledAgent = fc.record({
  role: fc.constantFrom('worker', 'worker', 'join', 'critic', 'critic', 'simulation', 'router', 'loop'),
  onward: targets(0),
  back: targets(1),
  limit: fc.integer({ min: 1, max: 3 }),
});

/** Plans in which any route may lead anywhere: cycles, gates side by side, joins that starve. */
export const tangledPlans = fc
  .tuple(fc.array(tangledAgent, { minLength: SIZE, maxLength: SIZE }), fc.integer({ min: 5, max: 30 }))
  .map(([agents, iterations]) => {
    const route = (name, indexes) =>
      indexes.length > 0 ? `(${name} ${indexes.map((index) => `A${index}`).join(' ')})` : '';
    const text = agents.map(({ role, onward, back, limit }, index) => {
      const feeders = agents.flatMap((other, from) => (other.onward.includes(index) ? [from] : []));
      const pingpong = `(limits (max_pingpong ${limit}))`;
      const fields = {
        worker: `(role worker) ${route('send-to', onward)}`,
        join: `(role worker) ${route('wait-for', feeders)} ${route('send-to', onward)}`,
        critic: `(role critic) ${pingpong} ${route('on-ok', onward)} ${route('on-fail', back)}`,
        simulation: `(role simulation) ${pingpong} ${route('on-proceed', onward)} ${route('on-abort', back)}`,
        router: `(role router) ${route('route x', back)} ${route('route y', onward)}`,
        loop: `(role loop) (times ${limit}) ${route('on-repeat', back.slice(0, 1))} ${route('on-done', onward)}`,
      };
      return `(agent A${index} ${role === 'loop' ? '' : '(prompt "{{ from }} {{ draft }}")'} ${fields[role]})`;
    });
    return `(system (limits (max_iterations ${iterations})) (entry Start) (agent Start (role worker) (prompt "go") (send-to A0 A1))\n${text.join('\n')})`;
  });

/** Makes every call that it can: its drafts all differ, and its verdicts are all garbled. */
export const costliestModel = ({ seed }) => `text ${seed}`;

/** Gives any kind of answer, as its seed says. */
export function moodyModel({ seed, schema }) {
  if (!schema || seed % 7 === 0) return `text ${seed % 5}`;
  const { status, steps, route } = schema.properties;
  if (route) return route.enum[seed % route.enum.length];
  if (status) return JSON.stringify({ status: status.enum[seed % status.enum.length], critique: `why ${seed}` });
  const outcome = ['favorable', 'neutral', 'unfavorable'][seed % 3];
  return JSON.stringify(steps ? { steps: [1, 2].map(() => ({ description: 'step', outcome })) } : {});
}

/** Four files. In each but the last, an agent of the generated plan runs the next one. */
export const threePlansDeep = fc
  .array(fc.tuple(nestedPlans, fc.integer({ min: 1, max: 2 })), { minLength: 4, maxLength: 4 })
  .map((levels) =>
    Object.fromEntries(
      levels.map(([plan, samples], depth) => {
        const entry = /\(entry (\w+)\)/.exec(plan)[1];
        const step = `(entry Inner) (agent Inner (role plan) (plan "sub/plan.sexpr") (samples ${samples}) (send-to ${entry}))`;
        return [`${'sub/'.repeat(depth)}plan.sexpr`, depth < 3 ? plan.replace(`(entry ${entry})`, step) : plan];
      }),
    ),
  );
