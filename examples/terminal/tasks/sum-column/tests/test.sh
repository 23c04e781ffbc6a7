#!/bin/bash
if python3 -c "assert float(open('/app/total.txt').read()) == 324"; then reward=1; else reward=0; fi
echo $reward >/logs/verifier/reward.txt
