"""An ordinary agent: it solves a problem, and then has its answer put as a bare number. It knows nothing of sim-agent."""

import json
import os
import sys
import urllib.request


def chat(messages):
    request = urllib.request.Request(
        os.environ.get("OPENAI_BASE_URL", "https://api.openai.com/v1") + "/chat/completions",
        json.dumps({"model": "gpt-4o-mini", "messages": messages}).encode(),
        {"Authorization": "Bearer " + os.environ["OPENAI_API_KEY"], "Content-Type": "application/json"},
    )
    with urllib.request.urlopen(request) as response:
        return json.load(response)["choices"][0]["message"]["content"]


messages = [{"role": "user", "content": sys.stdin.read() + "\n\nWork it out step by step."}]
messages.append({"role": "assistant", "content": chat(messages)})
messages.append({"role": "user", "content": "Now give only the final number."})
print(chat(messages))
