- id: codemoor-review
  name: codemoor review
  description: Fails when the commit makes a shared note doubtful, leaves a caller behind, or introduces drift.
  entry: codemoor review --check --since HEAD
  language: python
  pass_filenames: false
  # pre-commit skips a hook when it has no file to give it, as for a commit that only deletes files.
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
