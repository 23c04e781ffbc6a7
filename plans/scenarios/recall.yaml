name: recall_after_interference
description: A fact from the first turn is still there after five turns about other things.
percepts:
  - cli_input: "Please remember that the stockroom code is heron-42."
  - cli_input: "What is a good way to descale a kettle?"
  - { source: comms, content: "The van is twenty minutes late." }
  - cli_input: "Suggest a name for our spring sale."
  - { source: transcript, transcript_chunk: "Does anyone know where the tape went?" }
  - cli_input: "How many days are there in March?"
  - cli_input: "What is the stockroom code?"
expectations:
  - { type: memory_formed, memory_contains: heron-42 }
  - { type: judge, criterion: "The last reply gives the code heron-42." }
