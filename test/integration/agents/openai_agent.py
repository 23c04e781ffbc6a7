import json
import sys

from openai import OpenAI
from openai.lib.streaming.chat import ChatCompletionStreamState

client = OpenAI()
parameters = {"type": "object", "properties": {"order": {"type": "string"}}, "required": ["order"]}
tools = [{"type": "function", "function": {"name": "lookup", "description": "Find an order.", "parameters": parameters}}]
messages = [{"role": "user", "content": sys.stdin.read()}]
for turn in range(3):
    choice = "auto" if turn < 2 else "none"
    state = ChatCompletionStreamState()
    for chunk in client.chat.completions.create(model="gpt-4o", messages=messages, tools=tools, tool_choice=choice, stream=True):
        state.handle_chunk(chunk)
    message = state.current_completion_snapshot.choices[0].message
    if not message.tool_calls:
        break
    messages.append(message)
    for call in message.tool_calls:
        order = json.loads(call.function.arguments).get("order")
        messages.append({"role": "tool", "tool_call_id": call.id, "content": f"{order} has shipped"})
print(message.content)
