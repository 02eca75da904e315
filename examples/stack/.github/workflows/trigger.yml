# Copy this one into each service's repository. It never checks out the pull request's code.
name: Start the lanes

on:
  pull_request:
    branches: [main]
    types: [opened, synchronize, reopened, edited]

permissions:
  contents: read

jobs:
  # A pull request from a fork gets neither secrets nor variables.
  fork:
    if: github.event.pull_request.head.repo.full_name != github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 1
    steps:
      - run: echo "::warning::No lane was started for a fork. A maintainer can push its branch here."

  dispatch:
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - name: Get the stack's callsheet.toml
        uses: actions/checkout@v5
        with:
          repository: ${{ vars.INTEGRATION_REPO }}
          token: ${{ secrets.INTEGRATION_DISPATCH_TOKEN || github.token }}
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install Callsheet
        env:
          CALLSHEET_REQUIREMENT: ${{ vars.CALLSHEET_REQUIREMENT }}
        run: pip install "${CALLSHEET_REQUIREMENT:?set this variable to what pip should install}"
      - name: Dispatch
        env:
          INTEGRATION_REPO: ${{ vars.INTEGRATION_REPO }}
          INTEGRATION_DISPATCH_TOKEN: ${{ secrets.INTEGRATION_DISPATCH_TOKEN }}
        run: callsheet lane dispatch --to="$INTEGRATION_REPO"
