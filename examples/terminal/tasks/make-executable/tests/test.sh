#!/bin/bash
if [ "$(/app/build.sh)" = built ]; then reward=1; else reward=0; fi
echo $reward >/logs/verifier/reward.txt
