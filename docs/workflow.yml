name: Reward design

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  rewardlint:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
      # List your environments' packages there, and rewardlint as `rewardlint-gym @ git+URL`.
      - run: pip install -r requirements.txt
      - name: Keep the witnesses of earlier runs
        uses: actions/cache/restore@v4
        with:
          path: rewardlint-report/witnesses
          key: rewardlint-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: rewardlint-
      - run: rewardlint run --format github
      - uses: actions/cache/save@v4
        if: ${{ !cancelled() }}
        with:
          path: rewardlint-report/witnesses
          key: rewardlint-${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: rewardlint-report
          path: rewardlint-report
