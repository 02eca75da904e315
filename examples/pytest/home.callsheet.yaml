# `pytest` makes a test of each case. `callsheet run` reads the same file.
tools: tools.yaml
cases:
  - utterance: [set a timer for five minutes, five minute timer please]
    tool: set_timer
    args: {duration_seconds: 300}

  - id: small-talk
    utterance: how are you
    tool: null
