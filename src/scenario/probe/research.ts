import { join } from 'node:path';
import { readText } from '../../base/files.js';
import type { JsonObject } from '../../base/json.js';
import { asText } from '../../base/json.js';
import { contains, plural } from '../../base/text.js';
import { compile } from '../../compiler/compile.js';
import type { Compiled } from '../../compiler/compiled.js';
import { review } from '../../compiler/warnings.js';
import { STRING } from '../../kit/json/json-schema.js';
import type { Model } from '../../models/model.js';
import { TEST_MODEL } from '../../models/providers/test.js';
import type { Tool } from '../../roles/actor/mind.js';
import { Runner } from '../../runner/runner.js';
import { MAX_PLAN_MEGABYTES } from '../../syntax/parse.js';
import { Sources } from '../../syntax/sources.js';
import type { Findings } from '../driver.js';
import { driverTool } from '../driver-tool.js';
import type { Session } from '../session.js';
import { DRIVERS_FOLDER } from '../shipped.js';

/** The shipped plan with its files, as a journal holds it, so that a later release may change it. */
export type PaperPlan = { text: string; sources: { path: string; hash: string; text: string; imports?: string[] }[] };

const PAPER_FILE = 'paper.sexpr';
const CITATION_CHECK = 'CitationCheck';
const PARTS = ['hypothesis', 'method', 'result', 'conclusion'];

export class ExperimentLog {
  readonly experiments: JsonObject[] = [];
  readonly tools: Tool[];

  constructor(session: Session, { files }: Findings) {
    const { experiments } = this;
    files['experiments.jsonl'] = '';
    const properties = { ...Object.fromEntries(PARTS.map((part) => [part, STRING])), metrics: { type: 'object' } };
    this.tools = [
      driverTool(session, 'record_experiment', properties, PARTS, (given) => {
        const id = `exp_${experiments.length + 1}`;
        experiments.push({
          id,
          ...Object.fromEntries(PARTS.map((part) => [part, asText(given[part])])),
          metrics: given.metrics ?? {},
        });
        files['experiments.jsonl'] += `${JSON.stringify(experiments.at(-1))}\n`;
        return { id };
      }),
      driverTool(session, 'query_experiments', { text: STRING }, [], ({ text }) =>
        experiments.filter((experiment) => contains(asText(Object.values(experiment)), asText(text))),
      ),
    ];
  }
}

export function readPaperPlan(): PaperPlan {
  const text = readText(join(DRIVERS_FOLDER, PAPER_FILE), MAX_PLAN_MEGABYTES);
  const { sources } = compile(
    { document: { file: PAPER_FILE, text }, sources: new Sources(DRIVERS_FOLDER) },
    { lentModel: TEST_MODEL },
  );
  return { text, sources: sources.list() };
}

export function paperCalls(paper: PaperPlan): number {
  return review(compilePaper(paper, TEST_MODEL)).calls;
}

/** A paper whose citations never came right is kept, under a name that says so. */
export async function writePaper(
  session: Session,
  paper: PaperPlan,
  goal: string,
  experiments: JsonObject[],
  found: Findings,
): Promise<void> {
  session.say(`Writing the paper, from ${plural(experiments.length, 'experiment')}.`);
  const runner = new Runner(session.runner.gateway, compilePaper(paper, session.model, session.texts.archived).plan);
  await runner.run({ goal, experiments, findings: found.findings });
  const { output = null, taints = [] } = runner.output ?? {};
  const passed = !taints.some(({ agent }) => agent === CITATION_CHECK);
  const file = passed ? 'paper.md' : 'paper.rejected.md';
  found.files[file] = `${asText(output).trim()}\n`;
  found.details.paper = {
    file,
    experiments: experiments.length,
    accepted: !taints.some(({ reason }) => reason === 'max_pingpong'),
  };
  found.expectations.push({
    type: 'citations',
    description: 'the paper cites only experiments in the log',
    passed,
    detail: passed ? `it is in ${file}` : `it cites one that is not, and is rejected: see ${file}`,
  });
}

function compilePaper({ text, sources }: PaperPlan, lentModel: Model, texts?: Record<string, string>): Compiled {
  return compile(
    { document: { file: PAPER_FILE, text }, sources: Sources.recorded(DRIVERS_FOLDER, sources) },
    { lentModel, texts },
  );
}
