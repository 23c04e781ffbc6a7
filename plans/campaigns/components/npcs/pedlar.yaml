name: a pedlar
entity_type: npc
metadata:
  description: Has been everywhere, and talks too much.
