name: Cross-repo lane

on:
  repository_dispatch:
    types: [cross-repo-integration]

permissions:
  contents: read

# Both sides of a feature have one key, so their runs take turns. Cancelling would leave one side with no status.
concurrency:
  group: cross-repo-${{ github.event.client_payload.feature_key }}
  queue: max # Without it only one run waits, and the next cancels it.

jobs:
  lane:
    uses: ./.github/workflows/lane.yml
    with:
      lane: from-source
      name: cross-repo
      source: ${{ github.event.client_payload.service }}@${{ github.event.client_payload.head_sha }}
      linked_prs: ${{ github.event.client_payload.linked_prs }}
    secrets:
      INTEGRATION_COMMENT_TOKEN: ${{ secrets.INTEGRATION_COMMENT_TOKEN }}
