"""Runs the gepa package, with its defaults, in a scripted world. Reads its settings from standard input, and prints the winner's prompt."""

import hashlib
import json
import random
import sys

import gepa
from gepa.core.adapter import EvaluationBatch

given = json.load(sys.stdin)
world, seed = given["world"], given["seed"]
chance = random.Random(seed)


def is_right(prompt, row):
    points = world["base"] + sum(gain for phrase, gain in world["phrases"].items() if phrase in prompt)
    return int.from_bytes(hashlib.sha256(f"{seed} {row} {prompt}".encode()).digest()[:4], "big") / 2**32 < points / 100


class World:
    def evaluate(self, batch, candidate, capture_traces=False):
        scores = [float(is_right(candidate["prompt"], row)) for row in batch]
        return EvaluationBatch(outputs=scores, scores=scores, trajectories=scores if capture_traces else None)

    def make_reflective_dataset(self, candidate, eval_batch, components_to_update):
        return {"prompt": [{"score": score} for score in eval_batch.scores]}

    def propose_new_texts(self, candidate, reflective_dataset, components_to_update):
        absent = [phrase for phrase in world["phrases"] if phrase not in candidate["prompt"]]
        return {"prompt": candidate["prompt"] + " " + chance.choice(absent or [""])}


class Silent:
    def log(self, message):
        pass


rows = list(range(given["feedback"] + given["selection"]))
result = gepa.optimize(
    seed_candidate={"prompt": "Solve"},
    trainset=rows[: given["feedback"]],
    valset=rows[given["feedback"] :],
    adapter=World(),
    max_metric_calls=given["trials"],
    seed=seed,
    logger=Silent(),
)
print(json.dumps({"prompt": result.best_candidate["prompt"], "trials": result.total_metric_calls}))
