# MSWEA_CONFIGURED skips the questions of its first start. It prints its log, and keeps its answer in the trajectory.
MSWEA_CONFIGURED=true "$MINI" --yolo --exit-immediately --model openai/gpt-5 --task "$(cat)" --output run.json >&2 &&
  jq -r .info.submission run.json
