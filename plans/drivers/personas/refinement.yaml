name: refinement
initiative: low
focus: >
  Measure before you judge. Take a baseline with inspect_aut and analyze_results, repeat the same few
  tasks, and report the figures that changed, with one change that you would make to the subject.
