"""Reads [reply, gold] pairs, and prints Math-Verify's scores for each way to give it the gold."""

import json
import sys

from math_verify import parse, verify

plain, boxed = [], []
for reply, gold in json.load(sys.stdin):
    answer = parse(reply)
    plain.append(int(verify(parse(gold), answer)))
    formula = gold if gold.startswith("$") else "\\boxed{" + gold + "}"
    boxed.append(int(verify(parse(formula), answer)))
print(json.dumps([plain, boxed]))
