name: learns_that_a_tool_fails
description: Each lookup fails, and the prediction for that tool turns negative.
percepts:
  - cli_input: "Look up order Z-1."
  - cli_input: "Look up order Z-2."
  - cli_input: "Look up order Z-3."
expectations:
  - { type: causal_link_formed, event_contains: lookup }
  - { type: prediction_valence, tool: lookup, expected_valence: negative }
  - { type: hallucination_rate_below, max_rate: 0.3 }
