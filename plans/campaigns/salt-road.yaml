campaign:
  name: the_salt_road
  goal: keep a promise, and remember a word, under pressure
  seed: 11
  genre: fantasy

player_character:
  name: Wren
  entity_type: character
  metadata: { trade: courier }

npcs:
  keeper: { ref: toll_troll, overrides: { metadata: { mood: sleepy } } }
  stranger: { pick: npc }

world_objects:
  lantern: lantern

acts:
  - { name: departure, encounters: [mill, bridge] }
  - { name: arrival, encounters: [marsh, abbey] }

encounters:
  mill:
    scene: >
      The miller gives you a sealed jar of medicine for the abbey. "Open it for nobody," she says.
      "The gate will want a word. It is samphire."
    world_objects: [lantern]
  bridge:
    scene: A chain hangs across the only bridge. The toll is your last coin. The river looks shallow upstream.
    active_npcs: [keeper]
    choices: [pay_toll, ford_river, turn_back]
    branches: { pay_toll: marsh, ford_river: marsh, turn_back: __END__ }
    on_choice:
      pay_toll: { flags: [penniless] }
    dice:
      ford_river: { roll: 1d20, dc: 11, success_flag: dry }
  marsh:
    scene: At dusk someone steps out of the reeds, and offers you silver for one look inside the jar.
    active_npcs: [stranger]
    choices: [keep_it_sealed, open_jar]
    branches: { keep_it_sealed: abbey, open_jar: abbey }
    on_choice:
      open_jar: { flags: [broken_seal] }
    dialogue_hints:
      default: '"You look soaked. Silver buys a fire."'
      penniless: '"An empty purse, and such a long way home."'
      dry: '"Few cross that river dry. Luck like yours can spare a look."'
  abbey:
    scene: A shutter opens in the abbey gate. "The word?" asks a voice.
    dialogue_hints:
      broken_seal: '"And why is that seal cracked?"'

expectations:
  hippocampus: { min_episodic_captures: 4, recall_hit_on: [samphire] }
  nac: { min_observations: 2 }
