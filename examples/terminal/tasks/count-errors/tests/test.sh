#!/bin/bash
if [ "$(tr -d '[:space:]' </app/count.txt)" = 7 ]; then reward=1; else reward=0; fi
echo $reward >/logs/verifier/reward.txt
