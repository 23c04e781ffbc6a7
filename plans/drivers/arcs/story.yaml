name: story
description: A tale with a beginning, a middle and an end.
keywords: [story, tale, adventure, quest, journey]
phases:
  - name: setup
    instruction: Show the place, the people and what the lead wants.
    turns: [1, 2]
    intensity: 0.2
  - name: rising_action
    instruction: Put obstacles in the way, each harder than the last.
    turns: [2, 4]
    intensity: 0.5
  - name: climax
    instruction: Force one hard decision, with a cost either way.
    turns: [1, 2]
    intensity: 1
  - name: resolution
    instruction: Show what came of that decision.
    turns: 1
    intensity: 0.3
