import { text } from 'node:stream/consumers';
import { openai } from '@ai-sdk/openai';
import { ToolLoopAgent, tool } from 'ai';
import { z } from 'zod';

const lookup = tool({
  description: 'Gives the state of an order.',
  inputSchema: z.object({ order: z.string() }),
  execute: ({ order }) => `${order} has shipped`,
});
const agent = new ToolLoopAgent({ model: openai('gpt-5'), instructions: 'Answer briefly.', tools: { lookup } });
const result = await agent[process.argv[2]]({ prompt: await text(process.stdin) });
console.log(await result.text);
