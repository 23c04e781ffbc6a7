#!/bin/bash
mv /app/draft.txt /app/report.txt
