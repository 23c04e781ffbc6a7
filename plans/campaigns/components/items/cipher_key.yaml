name: a cipher key
entity_type: item
genre: cyberpunk
metadata:
  description: Opens one door, once.
