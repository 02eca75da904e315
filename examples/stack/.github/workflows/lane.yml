# What the fast, from-source and cross-repo workflows share.
# A payload is a stranger's text: it reaches a script only through `env`, and `lane run` checks it again.
name: Run a lane and report it

on:
  workflow_call:
    inputs:
      lane:
        type: string
        required: true
      name:
        description: Names the comment and the commit status
        type: string
        required: true
      source:
        description: SERVICE@REF to build from source
        type: string
        default: ""
      linked_prs:
        description: More to build, as a JSON object of slugs and refs
        type: string
        default: "{}"
    secrets:
      INTEGRATION_COMMENT_TOKEN:
        required: false

permissions:
  contents: read

jobs:
  # This job runs the pull request's code, so it is given no secret.
  run:
    runs-on: ubuntu-latest
    timeout-minutes: 45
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
        run: pip install pytest paho-mqtt "${CALLSHEET_REQUIREMENT:?set this variable to what pip should install}"
      - name: Install the MQTT broker
        run: sudo apt-get update -qq && sudo apt-get install -y -qq mosquitto
      - name: Run the lane
        shell: bash
        env:
          LANE: ${{ inputs.lane }}
          SOURCE: ${{ inputs.source }}
          LINKED_PRS: ${{ inputs.linked_prs }}
        run: |
          # The "=" keeps a value that starts with "-" from being read as a flag.
          python - > sources <<'PYTHON'
          import json, os
          linked = [slug + "@" + ref for slug, ref in json.loads(os.environ["LINKED_PRS"]).items()]
          for source in filter(None, [os.environ["SOURCE"], *linked]):
              print("--from-source=" + source.replace("\0", " "), end="\0")
          PYTHON
          mapfile -d '' sources < sources
          callsheet lane run "$LANE" "${sources[@]}" -o results.json --junit junit.xml
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: results
          include-hidden-files: true
          path: |
            results.json
            junit.xml
            .callsheet/lanes/*/logs

  report:
    needs: run
    if: ${{ !cancelled() && github.event.client_payload.pr_number }}
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install Callsheet
        env:
          CALLSHEET_REQUIREMENT: ${{ vars.CALLSHEET_REQUIREMENT }}
        run: pip install "${CALLSHEET_REQUIREMENT:?set this variable to what pip should install}"
      - uses: actions/download-artifact@v5
        continue-on-error: true # With no results, the next step reports an error.
        with:
          name: results
          path: untrusted
      - name: Comment and set the status
        env:
          INTEGRATION_COMMENT_TOKEN: ${{ secrets.INTEGRATION_COMMENT_TOKEN }}
          NAME: ${{ inputs.name }}
          REPO: ${{ github.event.client_payload.originating_repo }}
          PR: ${{ github.event.client_payload.pr_number }}
          SHA: ${{ github.event.client_payload.head_sha }}
        run: >-
          callsheet lane comment untrusted/results.json --report-missing
          --name="$NAME" --repo="$REPO" --pr="$PR" --sha="$SHA"
