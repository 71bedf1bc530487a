# Run it in a clone as `sh worker.sh TICKET GENERATION STEPS COMMAND...`. It runs the command up to
# STEPS times, until that exits 0, and publishes the work after each run. It needs jq.
ticket=$1 generation=$2 steps=$3
shift 3

# Runs a workspace command until it succeeds, or fails for good.
retry() {
  for pause in 1 2 4 8 16 0; do
    answer=$(cleat workspace "$@" --json) && return 0
    printf '%s\n' "$answer" | jq -e .error.retryable >/dev/null || break
    sleep "$pause"
  done
  printf '%s\n' "$answer" >&2
  exit 2
}

retry ensure --key job --external-id="$ticket" --generation="$generation" --remote origin
tree=$(printf '%s\n' "$answer" | jq -r .path)

status=1
while [ "$status" != 0 ] && [ "$steps" -gt 0 ]; do
  (cd "$tree" && "$@") && status=0
  retry checkpoint "$tree"
  steps=$((steps - 1))
done

retry remove "$tree"
exit "$status"
