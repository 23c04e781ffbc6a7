import litellm

messages = [{"role": "user", "content": "This is far too long."}]
for ask in [
    lambda: litellm.completion(model="openai/gpt-4.1", messages=messages),
    lambda: litellm.completion(model="anthropic/claude-sonnet-4-5", messages=messages),
    lambda: litellm.responses(model="openai/gpt-4.1", input=messages),
]:
    try:
        ask()
    except Exception as error:
        print("raised", type(error).__name__)
