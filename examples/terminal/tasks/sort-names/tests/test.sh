#!/bin/bash
if diff /tests/sorted.txt /app/sorted.txt; then reward=1; else reward=0; fi
echo $reward >/logs/verifier/reward.txt
