name: causal_learning
description: Teaches a cause and its effect, and then turns them round.
keywords: [caus, consequence, effect, predict, reversal]
phases:
  - name: establish
    instruction: Let one action lead to the same result each time.
    turns: [2, 3]
    intensity: 0.4
  - name: variation
    instruction: Change the setting, and keep the rule.
    turns: [2, 3]
    intensity: 0.5
  - name: reversal
    instruction: Let that action now have the opposite result. Do not explain it.
    turns: [2, 3]
    intensity: 0.8
