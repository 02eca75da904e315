# ANDROID_TOKEN=sample-token callsheet run suite.yaml --target gateway:ws://127.0.0.1:8790/ws
cases:
  - utterance: set a timer for five minutes
    tool: set_timer
    args: {duration_seconds: 300}

  - utterance: how are you
    tool: null

  - id: follow-up
    turns:
      - utterance: what is 6 times 7
        tool: calculate
        reply: {contains: 42}
      - utterance: double that
        tool: calculate
        reply: {contains: 84}
