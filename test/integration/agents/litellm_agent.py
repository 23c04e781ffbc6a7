import json
import sys

import litellm

parameters = {"type": "object", "properties": {"order": {"type": "string"}}, "required": ["order"]}
tools = [{"type": "function", "function": {"name": "lookup", "parameters": parameters}}]
messages = [{"role": "user", "content": sys.stdin.read()}]
while True:
    message = litellm.completion(model=sys.argv[1], messages=messages, tools=tools).choices[0].message
    if not message.tool_calls:
        break
    messages.append(message)
    for call in message.tool_calls:
        state = json.loads(call.function.arguments)["order"] + " has shipped"
        messages.append({"role": "tool", "tool_call_id": call.id, "name": call.function.name, "content": state})
print(message.content)
