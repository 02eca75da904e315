name: Behavior lane

on:
  schedule:
    - cron: "42 8 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: behavior

jobs:
  behavior:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install Callsheet
        env:
          CALLSHEET_REQUIREMENT: ${{ vars.CALLSHEET_REQUIREMENT }}
        run: pip install "${CALLSHEET_REQUIREMENT:?set this variable to what pip should install}"
      - name: Run the lane
        shell: bash
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        run: |
          code=0
          callsheet lane run behavior -o results.json --junit junit.xml || code=$?
          if [ "$code" = 5 ]; then
            echo "::warning::The behavior lane tested nothing. Is the secret OPENAI_API_KEY set?"
            exit 0
          fi
          exit "$code"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: results
          include-hidden-files: true
          path: |
            results.json
            junit.xml
            .callsheet/lanes/*/logs
