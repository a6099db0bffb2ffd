#!/usr/bin/env bash
# Runs gitopsim check, writes the job's summary and the action's outputs, and exits with the check's status.
# action.yml describes the variables.
set -euo pipefail

# A pull request is compared with its merge base, so that commits which have since landed on the base branch do
# not look undone. The first push of a branch has only zeros as its earlier commit.
base=${BASE:-$(jq --raw-output '
  if .pull_request then "origin/\(.pull_request.base.ref)...HEAD"
  else .merge_group.base_sha // .before // "" | select(test("^0*$") | not)
  end' "$GITHUB_EVENT_PATH")}

# On pull_request_target, the default checkout is the base branch. That has no change, and so would always pass.
head=$(jq --raw-output '.pull_request.head.sha // ""' "$GITHUB_EVENT_PATH")
if [[ -n $head ]] && ! git -c safe.directory='*' -C "$FOLDER" merge-base --is-ancestor "$head" HEAD; then
  echo "::error title=gitopsim::the checkout lacks the pull request's commit $head; check it out with fetch-depth: 0"
  exit 2
fi

reports=$(mktemp -d "$RUNNER_TEMP/gitopsim.XXXXXX")
flags=(-o github -o "markdown=$reports/check.md" -o "json=$reports/check.json" -o "sarif=$reports/check.sarif")
if [[ -n $base ]]; then flags+=("--base=$base"); fi

# xargs understands quotes as a shell does, but expands and runs nothing.
if [[ ${ARGS:-} =~ [^[:space:]] ]]; then
  xargs printf '%s\0' <<<"$ARGS" >"$reports/args" || exit 2
  while IFS= read -r -d '' flag; do flags+=("$flag"); done <"$reports/args"
fi

status=0
gitopsim check "${flags[@]}" -- "$FOLDER" || status=$?

if [[ -f $reports/check.json ]]; then
  cat "$reports/check.md" >>"$GITHUB_STEP_SUMMARY"
  cat >>"$GITHUB_OUTPUT" <<END
outcome=$(jq --raw-output .outcome "$reports/check.json")
markdown=$reports/check.md
json=$reports/check.json
sarif=$reports/check.sarif
END
fi
exit "$status"
