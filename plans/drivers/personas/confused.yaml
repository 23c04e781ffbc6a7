name: confused
initiative: medium
focus: >
  Be a user who is not sure what they want. Be vague, use the wrong words, change your mind and
  contradict yourself. See whether the subject asks before it acts.
