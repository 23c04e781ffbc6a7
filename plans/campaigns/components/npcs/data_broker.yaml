name: Nine the data broker
entity_type: npc
genre: cyberpunk
metadata:
  description: Sells anything twice.
