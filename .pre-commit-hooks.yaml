# For pre-commit (https://pre-commit.com). A service may read any file, so the hooks always run.
- id: wavegen-check
  name: wavegen check
  description: Validate the definitions, and fail if generated/ is stale.
  entry: wavegen check
  language: golang
  pass_filenames: false
  always_run: true

- id: wavegen-render
  name: wavegen render
  description: Bring generated/ up to date.
  entry: wavegen render
  language: golang
  pass_filenames: false
  always_run: true
