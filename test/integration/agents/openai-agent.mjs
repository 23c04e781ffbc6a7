import OpenAI from 'openai';

const parameters = { type: 'object', properties: { order: { type: 'string' } } };
const lookup = {
  name: 'lookup',
  description: 'Find an order.',
  parameters,
  parse: JSON.parse,
  function: ({ order }) => `${order} has shipped`,
};
const runner = new OpenAI().chat.completions.runTools({
  model: 'gpt-4o',
  stream: true,
  messages: [{ role: 'user', content: (await process.stdin.toArray()).join('') }],
  tools: [{ type: 'function', function: lookup }],
});
console.log(await runner.finalContent());
