name: Oda the hedge witch
entity_type: npc
genre: fantasy
metadata:
  description: Trades in riddles, and never lies outright.
