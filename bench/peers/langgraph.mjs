// The loops of ../loop/ in LangGraph.js, with its SQLite saver and its default durability.
import { Annotation, END, START, StateGraph } from '@langchain/langgraph';
import { SqliteSaver } from '@langchain/langgraph-checkpoint-sqlite';
import model from '../loop/model.mjs';

const [work, calls] = [process.argv[2], Number(process.argv[3])];
let made = 0;
const ask = async (messages, activation, schema = null) => ++made && model({ messages, activation, schema });
const user = (content) => ({ role: 'user', content });

function review() {
  return new StateGraph(
    Annotation.Root({ round: Annotation(), draft: Annotation(), status: Annotation(), critique: Annotation() }),
  )
    .addNode('writer', async ({ round, critique = '' }) => ({
      round: round + 1,
      draft: await ask([user(`Try ${round + 1}. ${critique}`)], round + 1),
    }))
    .addNode('editor', async ({ round, draft }) => JSON.parse(await ask([user(`Judge this: ${draft}`)], round, {})))
    .addEdge(START, 'writer')
    .addEdge('writer', 'editor')
    .addConditionalEdges('editor', ({ status, round }) => (status === 'fail' && round < calls / 2 ? 'writer' : END));
}

function conversation() {
  const messages = Annotation({ reducer: (before, more) => before.concat(more), default: () => [] });
  return new StateGraph(Annotation.Root({ round: Annotation(), messages }))
    .addNode('talker', async ({ round, messages: before }) => {
      const prompt = user(`Go on ${round + 1}.`);
      return {
        round: round + 1,
        messages: [prompt, { role: 'assistant', content: await ask([...before, prompt], round + 1) }],
      };
    })
    .addEdge(START, 'talker')
    .addConditionalEdges('talker', ({ round }) => (round < calls ? 'talker' : END));
}

const checkpointer = SqliteSaver.fromConnString('checkpoints.db');
await { review, conversation }
  [work]()
  .compile({ checkpointer })
  .invoke({ round: 0 }, { configurable: { thread_id: '1' }, recursionLimit: calls + 10 });
checkpointer.db.close();
if (made !== calls) throw new Error(`The loop made ${made} calls.`);
