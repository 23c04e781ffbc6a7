import sys

from agents import Agent, Runner, function_tool


@function_tool
def lookup(order: str) -> str:
    """Gives the state of an order."""
    return f"{order} has shipped"


agent = Agent(name="Support", instructions="Answer briefly.", tools=[lookup])
print(Runner.run_sync(agent, sys.stdin.read()).final_output)
