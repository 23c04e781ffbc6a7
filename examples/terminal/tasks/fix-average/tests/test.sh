#!/bin/bash
if [ "$(cd /app && python3 /tests/check.py)" = '3.0 7.0 2.5' ]; then reward=1; else reward=0; fi
echo $reward >/logs/verifier/reward.txt
