import { tool } from '@langchain/core/tools';
import { createReactAgent } from '@langchain/langgraph/prebuilt';
import { ChatOpenAI } from '@langchain/openai';

const schema = { type: 'object', properties: { order: { type: 'string' } } };
const lookup = tool(({ order }) => `${order} has shipped`, { name: 'lookup', description: 'Find an order.', schema });
const agent = createReactAgent({ llm: new ChatOpenAI({ model: 'gpt-4o', streaming: true }), tools: [lookup] });
const { messages } = await agent.invoke({
  messages: [{ role: 'user', content: (await process.stdin.toArray()).join('') }],
});
console.log(messages.at(-1).content);
