# The hook uses the gitopsim on PATH, because compiling it takes many minutes.
- id: gitopsim-check
  name: gitopsim check
  description: Rehearse the commit in a simulated cluster, and refuse it if it brings a new problem.
  entry: gitopsim check --base HEAD
  language: system
  pass_filenames: false
  always_run: true # a commit that only deletes files can delete a database
  stages: [pre-commit]
