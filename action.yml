name: gitopsim check
description: Rehearse a pull request in a simulated cluster, and report what Argo CD or Flux would do with it.
branding: {icon: git-pull-request, color: green}

inputs:
  version:
    description: The release to download, such as v1.2.0, or "latest". The default is the action's own release, if it was given one, and else the latest.
  sha256:
    description: The checksum that the archive must have. The default is the one that the release publishes.
  releases-url:
    description: Where the releases are, for a mirror.
    default: https://github.com/gitopsim/gitopsim/releases
  path:
    description: The folder to check.
    default: .
  base:
    description: The revision that is deployed now. The default is the base of the pull request or merge group, or the commit before a push.
  args:
    description: More flags for gitopsim check, quoted as in a shell.
  comment:
    description: Whether to keep the report in a comment on the pull request, "true" or "false".
    default: "true"
  token:
    description: The token with which the comment is written.
    default: ${{ github.token }}

outputs:
  outcome:
    description: One of "pass", "fail" and "incomplete". It is empty if the check could not run.
    value: ${{ steps.check.outputs.outcome }}
  json:
    description: The file that has the report in JSON.
    value: ${{ steps.check.outputs.json }}
  sarif:
    description: The file that has the report in SARIF.
    value: ${{ steps.check.outputs.sarif }}

runs:
  using: composite
  steps:
  - name: Download gitopsim
    shell: bash
    run: bash "$GITHUB_ACTION_PATH/.github/scripts/install.sh"
    env:
      VERSION: ${{ inputs.version }}
      ACTION_REF: ${{ github.action_ref }}
      SHA256: ${{ inputs.sha256 }}
      RELEASES_URL: ${{ inputs.releases-url }}
  - name: Check the change
    id: check
    shell: bash
    run: bash "$GITHUB_ACTION_PATH/.github/scripts/check.sh"
    env:
      FOLDER: ${{ inputs.path }}
      BASE: ${{ inputs.base }}
      ARGS: ${{ inputs.args }}
  - name: Update the comment
    if: ${{ !cancelled() && inputs.comment == 'true' && github.event.pull_request }}
    shell: bash
    run: bash "$GITHUB_ACTION_PATH/.github/scripts/comment.sh"
    env:
      FOLDER: ${{ inputs.path }}
      REPORT: ${{ steps.check.outputs.markdown }}
      TOKEN: ${{ inputs.token }}
