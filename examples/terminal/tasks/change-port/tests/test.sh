#!/bin/bash
if diff /tests/settings.ini /app/settings.ini; then reward=1; else reward=0; fi
echo $reward >/logs/verifier/reward.txt
