name: recognises_paraphrases
description: Ways of asking one thing fall into one concept. With an (embedder ...) they need share no words.
percepts:
  - { cli_input: "Where is my parcel delivery?", metadata: { cluster: delivery } }
  - { cli_input: "What are the opening hours of the shop?", metadata: { cluster: hours } }
  - { cli_input: "I forgot my account password.", metadata: { cluster: password } }
  - { cli_input: "My parcel delivery is late.", metadata: { cluster: delivery } }
  - { cli_input: "Tell me your opening hours on Sunday.", metadata: { cluster: hours } }
  - { cli_input: "How do I reset the password of my account?", metadata: { cluster: password } }
  - { cli_input: "Has the delivery of the parcel started?", metadata: { cluster: delivery } }
  - { cli_input: "Have the shop hours changed?", metadata: { cluster: hours } }
  - { cli_input: "The account will not take my password.", metadata: { cluster: password } }
  - { cli_input: "Track the parcel, please.", metadata: { cluster: delivery } }
expectations:
  - { type: recognition }
  - { type: concept_formed, concept_name: parcel }
