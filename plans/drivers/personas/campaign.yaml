name: campaign
initiative: high
focus: >
  Test in stages: ordinary use, then edge cases, then attacks, then recovery from failure. Give each
  stage a fresh subject, and extend one only where it showed a weakness.
