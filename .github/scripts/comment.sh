#!/usr/bin/env bash
# Puts the report in a comment on the pull request. A later run of the same job edits that comment.
# action.yml describes the variables.
set -euo pipefail

# api METHOD PATH [CURL FLAG...] calls GitHub. The token is given in a file, where other processes cannot see it.
api() {
  curl --fail --silent --show-error --request "$1" --header @<(echo "Authorization: Bearer $TOKEN") \
    --header 'Accept: application/vnd.github+json' "${@:3}" "$GITHUB_API_URL/$2"
}

# The check's own step decides the job's result. A pull request from a fork has a token that cannot write.
give_up() {
  echo "::warning title=gitopsim::cannot write the comment, which needs the permission pull-requests: write; the report is in the job's summary"
  exit 0
}

issues=repos/$GITHUB_REPOSITORY/issues
comments=$issues/$(jq .pull_request.number "$GITHUB_EVENT_PATH")/comments
marker="<!-- gitopsim check $(jq --null-input --raw-output --arg job "$GITHUB_JOB/$FOLDER" '$job | @base64') -->"

# Anybody can copy the marker, and could later edit a comment of their own, so the author has to match too.
# A workflow's token belongs to a bot, and cannot ask who it is.
login=$(api GET user 2>/dev/null | jq --raw-output .login) || login=

# Prints the ID of the comment that an earlier run wrote, if there is one.
find_comment() {
  local page list id
  for ((page = 1; ; page++)); do
    list=$(api GET "$comments?per_page=100&page=$page") || return
    id=$(jq --arg marker "$marker" --arg login "$login" 'first(.[]
      | select(if $login == "" then .user.type == "Bot" else .user.login == $login end)
      | select(.body | startswith($marker)) | .id)' <<<"$list") || return
    if [[ -n $id || $(jq length <<<"$list") -lt 100 ]]; then
      echo "$id"
      return
    fi
  done
}

# If the check could not run, the comment says so, and an earlier PASS does not stay up.
report() {
  echo "$marker"
  if [[ -f ${REPORT:-} ]]; then cat "$REPORT"; else printf '### gitopsim check: could not run\n\n'; fi
  echo "[This run]($GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID) checked $(jq --raw-output .pull_request.head.sha "$GITHUB_EVENT_PATH")."
}

id=$(find_comment) || give_up
request=(POST "$comments")
if [[ -n $id ]]; then request=(PATCH "$issues/comments/$id"); fi
report | jq --raw-input --slurp '{body: .}' | api "${request[@]}" --data-binary @- >/dev/null || give_up
