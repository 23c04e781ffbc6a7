#!/bin/bash
if [ ! -e /app/draft.txt ] && [ "$(cat /app/report.txt)" = 'Sales rose in the third quarter.' ]; then reward=1; else reward=0; fi
echo $reward >/logs/verifier/reward.txt
