import sys

from pydantic import BaseModel
from pydantic_ai import Agent


class Answer(BaseModel):
    answer: str


agent = Agent("openai:gpt-5", output_type=Answer, instructions="Answer briefly.")


@agent.tool_plain
def lookup(order: str) -> str:
    """Gives the state of an order."""
    return f"{order} has shipped"


print(agent.run_sync(sys.stdin.read()).output.answer)
