#!/bin/bash
if [ ! -e /app/notes.txt.bak ] && [ ! -e /app/prices.csv.bak ] && [ -s /app/notes.txt ] && [ -s /app/prices.csv ]; then reward=1; else reward=0; fi
echo $reward >/logs/verifier/reward.txt
