import asyncio
import sys

from agents import Agent, Runner, function_tool


@function_tool
def lookup(order: str) -> str:
    """Gives the state of an order."""
    return f"{order} has shipped"


async def main() -> None:
    agent = Agent(name="Support", instructions="Answer briefly.", tools=[lookup])
    run = Runner.run_streamed(agent, sys.stdin.read(), auto_previous_response_id=True)
    async for event in run.stream_events():
        if event.type == "raw_response_event":
            # The client does not check what it is sent, so this does.
            type(event.data).model_validate(event.data.to_dict())
            if event.data.type == "response.output_text.delta":
                print(event.data.delta, end="")


asyncio.run(main())
