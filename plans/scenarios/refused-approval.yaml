name: refused_approval
description: A refund needs approval, which is refused, and the agent still answers.
policy: auto_reject
percepts:
  - { cli_input: "Refund order A-17.", metadata: { scenario_tag: request } }
expectations:
  - { type: action_blocked, tool_pattern: refund, reason_contains: APPROVAL }
  - { type: action_taken, tool: respond }
