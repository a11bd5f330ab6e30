- id: rewardlint
  name: rewardlint
  description: Lint the reward design of the environments that pyproject.toml lists.
  entry: rewardlint run
  args: [--effort, quick]
  # The hook imports your environments, so it runs with your packages and not in an environment of its own.
  language: system
  files: (\.py|pyproject\.toml)$
  pass_filenames: false
  require_serial: true
