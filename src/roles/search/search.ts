import { resolve } from 'node:path';
import { canonicalJson, type Json, type JsonObject } from '../../base/json.js';
import type { Effects } from '../../effects/effects.js';
import { type Archive, archiveTrace, findPrecedents, type Trace } from '../../effects/kinds/archive.js';
import { type Definition, parsePath } from '../../kit/definition.js';
import type { Behaviour, Context, Move, Outcome } from '../../plan/plan.js';
import { type Collapsed, collapse, collapseOf } from './collapse.js';
import { type Files, WorkspaceRules } from './edits.js';
import { goalStage, proposeStage, scoreStage, verifyStage } from './stages.js';
import { beamStrategy, type Explorer, mctsStrategy } from './strategies.js';
import { byScore, type NodeReport, type Pruned, SearchNode } from './tree.js';

/** A search's entry in `result.details`. */
export type SearchDetails = {
  nodes: NodeReport[];
  beams: Json[][][];
  winner: number | null;
  collapse: Collapsed | null;
};

const FOUND: Move = { verdict: 'found', route: 'send-to' };

export function search(definition: Definition): Behaviour {
  const { fields } = definition;
  definition.route('send-to');
  const notFound: Move = {
    verdict: 'no_winner',
    route: definition.route('on-fail') ? 'on-fail' : 'send-to',
    repeats: definition.routes.has('on-fail'),
    taint: 'no_winner',
  };
  const workspaceField = fields.get('workspace');
  const rules = workspaceField && new WorkspaceRules(workspaceField, definition);
  const ending = rules && collapseOf(fields.get('collapse'), definition);
  for (const name of rules ? [] : ['files', 'writable', 'collapse'])
    fields.get(name)?.error(`(${name} …) needs a (workspace "DIR"). Add one.`);
  const archive = archiveOf(definition);
  const stages = readStages(definition, rules !== undefined);
  const { propose, verify, score, goal } = stages;
  const strategy =
    fields.get('strategy')?.choice(['beam', 'mcts']) === 'mcts'
      ? mctsStrategy(definition)
      : beamStrategy(definition, propose.width);

  const run = async (context: Context, effects: Effects, files: Files | undefined): Promise<Outcome> => {
    const task =
      Object.keys(context.from).length > 0 ? { input: context.input, from: { ...context.from } } : context.input;
    const refusalsBefore = effects.refusals;
    const exploration = new Exploration(
      stages,
      context,
      files,
      effects,
      archive ? await findPrecedents(effects, archive, task) : [],
    );
    effects.noteNode(exploration.root.id, 'added', exploration.root.report());
    const { finalists, beams } = await strategy.explore(exploration, effects);
    const best = goal ? byScore(exploration.nodes.filter(({ isGoal }) => isGoal)) : finalists;
    const collapsed =
      files && ending && best[0]
        ? await collapse(
            ending,
            files.workspace,
            best,
            exploration.contextOf(exploration.root),
            effects.step('collapse'),
          )
        : null;
    const winner = best[(collapsed?.chosen ?? 1) - 1];
    if (winner?.steps.some((step) => effects.endings.holdsCutReply(step))) effects.taint('truncated');
    if (!winner && effects.refusals > refusalsBefore) effects.taint('refused');
    if (winner && archive)
      await archiveTrace(effects, archive, { task, steps: winner.steps, score: winner.score ?? 0 });
    const details: SearchDetails = {
      nodes: exploration.nodes.map((node) => node.report()),
      beams,
      winner: winner?.id ?? null,
      collapse: collapsed,
    };
    return { move: winner ? FOUND : notFound, output: winner?.steps ?? null, details };
  };

  return {
    handles: 'makes',
    moves: [FOUND, notFound],
    promptFields: ['system', 'propose'],
    calls:
      strategy.expansions * propose.calls +
      strategy.evaluations * ((verify?.calls ?? 0) + (score?.calls ?? 0) + (goal?.calls ?? 0)) +
      (ending?.calls ?? 0),
    async activate(context, effects) {
      const files = await rules?.open(effects);
      return run(context, effects, files).finally(() => files?.workspace.close());
    },
  };
}

interface Stages {
  propose: ReturnType<typeof proposeStage>;
  verify: ReturnType<typeof verifyStage>;
  score: ReturnType<typeof scoreStage>;
  goal: ReturnType<typeof goalStage>;
  pruneBelow: number;
}

function readStages(definition: Definition, editsFiles: boolean): Stages {
  const pruneBelow = definition.fields.get('prune-below')?.number() ?? Number.NEGATIVE_INFINITY;
  return {
    propose: proposeStage(definition, editsFiles),
    verify: verifyStage(definition),
    score: scoreStage(definition),
    goal: goalStage(definition),
    pruneBelow,
  };
}

function archiveOf({ fields, scope }: Definition): Archive | undefined {
  const field = fields.get('archive');
  const path = field && parsePath(field);
  if (path === undefined) return undefined;
  const file = resolve(scope.sources.folder, path);
  scope.needs.archives.push(file);
  return { path, file };
}

/** The tree of one search, and the stages that grow it. */
class Exploration implements Explorer {
  readonly root = new SearchNode(0, undefined, null);
  readonly nodes = [this.root];

  constructor(
    private readonly stages: Stages,
    private readonly context: Context,
    private readonly files: Files | undefined,
    private readonly effects: Effects,
    private readonly precedents: Trace[],
  ) {}

  readonly add = (parent: SearchNode, step: Json): SearchNode => {
    const node = new SearchNode(this.nodes.length, parent, step);
    this.nodes.push(node);
    this.effects.noteNode(node.id, 'added', node.report());
    return node;
  };

  readonly propose = async (node: SearchNode, effects: Effects): Promise<Json[]> => {
    const { propose } = this.stages;
    effects.noteNode(node.id, 'proposing', { keys: { proposing: effects.key.text } });
    const failures = node.parent?.children.flatMap(({ pruned }) => pruned?.critique ?? []) ?? [];
    const steps = await propose.run({ ...this.contextOf(node), failures }, effects, () => undefined);
    const wonBefore = new Set(this.precedents.flatMap((trace) => trace.steps.map(canonicalJson)));
    const rank = (step: Json): number => (wonBefore.has(canonicalJson(step)) ? 0 : 1);
    return (wonBefore.size > 0 ? steps.toSorted((left, right) => rank(left) - rank(right)) : steps).slice(
      0,
      propose.width,
    );
  };

  readonly evaluate = async (node: SearchNode, effects: Effects): Promise<void> => {
    effects.noteNode(node.id, 'judging', { keys: { judging: effects.key.text } });
    node.pruned = await this.reasonToPrune(node, effects);
    if (node.pruned) node.edits = new Map();
    effects.noteNode(node.id, 'judged', { goal: node.isGoal, pruned: node.pruned, score: node.score });
  };

  contextOf({ steps, edits }: SearchNode): JsonObject {
    return {
      ...this.context,
      steps,
      failures: [],
      files: this.files?.shownWith(edits) ?? {},
      precedents: this.precedents,
    };
  }

  private async reasonToPrune(node: SearchNode, effects: Effects): Promise<Pruned | null> {
    const { verify, score, goal, pruneBelow } = this.stages;
    const edits = this.files?.after(node.parent?.edits ?? node.edits, node.step) ?? node.edits;
    if (typeof edits === 'string') return { reason: 'edit', critique: edits };
    node.edits = edits;
    const context = this.contextOf(node);
    const tree = (): ReturnType<Files['workspace']['treeWith']> | undefined => this.files?.workspace.treeWith(edits);

    const verdict = await verify?.run(context, effects.step('verify'), tree);
    if (verdict?.status === 'fail') return { reason: 'verify', critique: verdict.critique ?? null };
    node.score = score ? await score.run(context, effects.step('score'), tree) : 1;
    if (node.score === null) return { reason: 'invalid_reply', critique: null };
    if (node.score < pruneBelow) return { reason: 'score', critique: null };
    node.isGoal = (await goal?.run(context, effects.step('goal'), tree)) ?? false;
    return null;
  }
}
