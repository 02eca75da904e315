name: Fast lane

on:
  repository_dispatch:
    types: [pr-integration]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: integration-${{ github.event.client_payload.originating_repo }}-${{ github.event.client_payload.pr_number }}
  cancel-in-progress: true

jobs:
  lane:
    uses: ./.github/workflows/lane.yml
    with:
      lane: fast
      name: fast
      # A service that this lane fakes is left to the from-source lane. Any other is built at the pull request's commit.
      source: >-
        ${{ github.event_name == 'repository_dispatch'
        && !contains(fromJSON('["llm-proxy", "whisper", "tts"]'), github.event.client_payload.service)
        && format('{0}@{1}', github.event.client_payload.service, github.event.client_payload.head_sha)
        || '' }}
    secrets:
      INTEGRATION_COMMENT_TOKEN: ${{ secrets.INTEGRATION_COMMENT_TOKEN }}
