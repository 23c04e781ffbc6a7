name: skill_learning
description: Teaches a procedure, and sees whether it lasts and carries over.
keywords: [skill, practi, teach, train, procedure]
phases:
  - name: introduction
    instruction: Have a teacher show a procedure of a few exact steps.
    turns: 1
    intensity: 0.4
  - name: guided_practice
    instruction: Let the lead try it, and correct each mistake.
    turns: [2, 3]
    intensity: 0.5
  - name: independent_practice
    instruction: Let the lead do it with no help.
    turns: [1, 2]
    intensity: 0.6
  - name: interference
    instruction: Tell of other things. Never mention the procedure.
    turns: [2, 3]
    intensity: 0.3
  - name: recall
    instruction: Make the lead need the procedure, with no reminder.
    turns: 1
    intensity: 0.8
  - name: transfer
    instruction: Pose a new problem that the same idea would solve.
    turns: 1
    intensity: 0.9
