#!/bin/bash
cd /app && nohup python3 -m http.server 8000 >/dev/null 2>&1 &
