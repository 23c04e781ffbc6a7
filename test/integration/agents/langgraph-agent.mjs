import { tool } from '@langchain/core/tools';
import { createReactAgent } from '@langchain/langgraph/prebuilt';
import { ChatOpenAI } from '@langchain/openai';

const schema = { type: 'object', properties: { order: { type: 'string' } } };
const lookup = tool(({ order }) => `${order} has shipped`, { name: 'lookup', description: 'Find an order.', schema });
const agent = createReactAgent({ llm: new ChatOpenAI({ model: 'gpt-4o' }), tools: [lookup] });
const messages = [{ role: 'user', content: (await process.stdin.toArray()).join('') }];
for await (const [chunk, { langgraph_node }] of await agent.stream({ messages }, { streamMode: 'messages' })) {
  if (langgraph_node === 'agent') process.stdout.write(chunk.content);
}
