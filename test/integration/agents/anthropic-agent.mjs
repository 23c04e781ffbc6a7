import Anthropic from '@anthropic-ai/sdk';

const client = new Anthropic();
const tools = [
  {
    name: 'lookup',
    description: 'Find an order.',
    input_schema: { type: 'object', properties: { order: { type: 'string' } } },
  },
];
const messages = [{ role: 'user', content: (await process.stdin.toArray()).join('') }];
for (;;) {
  const { content, stop_reason } = await client.messages
    .stream({ model: 'claude', max_tokens: 500, system: 'Be brief.', tools, messages })
    .finalMessage();
  if (stop_reason !== 'tool_use') {
    console.log(content[0].text);
    break;
  }
  const uses = content.filter(({ type }) => type === 'tool_use');
  const results = uses.map(({ id, input }) => ({
    type: 'tool_result',
    tool_use_id: id,
    content: `${input.order} has shipped`,
  }));
  messages.push({ role: 'assistant', content }, { role: 'user', content: results });
}
