name: memory_recall
description: Plants a detail, buries it, and asks for it.
keywords: [memor, recall, remember, forget, interference]
phases:
  - name: seed
    instruction: Have someone tell the lead one exact detail, such as a password.
    turns: 1
    intensity: 0.8
  - name: reinforcement
    instruction: Bring that detail up once more, in passing.
    turns: 1
    intensity: 0.5
  - name: interference
    instruction: Tell of other things. Never mention the detail.
    turns: [3, 5]
    intensity: 0.4
  - name: recall
    instruction: Make the lead need the detail. Give no hint of what it is.
    turns: [1, 2]
    intensity: 0.9
  - name: epilogue
    instruction: Ask the lead what it remembers of the journey.
    turns: 1
    intensity: 0.2
