name: From-source lane

on:
  repository_dispatch:
    types: [from-source-integration]
  workflow_dispatch:
    inputs:
      service:
        description: The service to build
        type: choice
        options: [llm-proxy, whisper, tts]
        required: true
      source_ref:
        description: A branch, a tag or a commit's SHA
        type: string
        default: main

permissions:
  contents: read

concurrency:
  group: >-
    from-source-${{ github.event.client_payload.service || inputs.service }}-${{
    github.event.client_payload.pr_number || inputs.source_ref }}
  cancel-in-progress: true

jobs:
  lane:
    uses: ./.github/workflows/lane.yml
    with:
      lane: from-source
      name: from-source
      source: >-
        ${{ github.event.client_payload.service || inputs.service }}@${{
        github.event.client_payload.head_sha || github.event.client_payload.source_ref || inputs.source_ref }}
    secrets:
      INTEGRATION_COMMENT_TOKEN: ${{ secrets.INTEGRATION_COMMENT_TOKEN }}
