name: Brumm the troll
entity_type: npc
genre: fantasy
metadata:
  description: Slow, fair, and proud of his bridge.
