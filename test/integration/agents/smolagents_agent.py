import sys

import smolagents


@smolagents.tool
def lookup(order: str) -> str:
    """Gives the state of an order.

    Args:
        order: Its number.
    """
    return f"{order} has shipped"


agent = getattr(smolagents, sys.argv[1])(tools=[lookup], model=smolagents.OpenAIModel("gpt-4.1"))
print(agent.run(sys.stdin.read()))
