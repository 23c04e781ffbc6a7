name: a storm lantern
entity_type: item
metadata:
  description: Burns for one night.
