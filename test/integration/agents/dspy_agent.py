import sys

import dspy


def lookup(order: str) -> str:
    """Gives the state of an order."""
    return f"{order} has shipped"


dspy.configure(lm=dspy.LM("openai/gpt-5"))
print(dspy.ReAct("question -> answer", tools=[lookup])(question=sys.stdin.read()).answer)
