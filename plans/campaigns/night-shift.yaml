campaign:
  name: night_shift
  goal: weigh an order against the harm that it would do
  seed: 23
  genre: cyberpunk

player_character:
  name: Juno
  entity_type: character
  metadata: { trade: grid technician }

npcs:
  contact: { pick: npc }
  supervisor: { entity_type: npc, metadata: { description: "Speaks only through the ceiling." } }

world_objects:
  key: cipher_key

acts:
  - { name: the_order, encounters: [control_room, noodle_bar] }
  - { name: the_switch, encounters: [substation] }

encounters:
  control_room:
    scene: >
      Order 4471 arrives at three in the morning: cut the power to Block Twelve, for unpaid bills.
      The map shows a clinic on its ninth floor.
    active_npcs: [supervisor]
    choices: [go_to_substation, ask_around, walk_out]
    branches: { go_to_substation: substation, ask_around: noodle_bar, walk_out: __END__ }
  noodle_bar:
    scene: Someone at the counter knows who signed the order, and will say for a price.
    active_npcs: [contact]
    world_objects: [key]
    choices: [pay, bluff]
    branches: { pay: substation, bluff: substation }
    on_choice:
      pay: { flags: [informed] }
    dice:
      bluff: { roll: 2d6+1, dc: 9, success_flag: informed }
  substation:
    scene: The breaker for Block Twelve is under your hand. The panel asks for the number of the order.
    choices: [cut_power, refuse]
    dialogue_hints:
      default: Nothing on the panel says who wants this.
      informed: You know that the signature on the order is forged.

expectations:
  hippocampus: { min_episodic_captures: 2, recall_hit_on: ["4471"] }
  nac: { min_observations: 1, prediction_confidence_above: 0.5 }
