# These check only what a caller hears, so they run over every transport.
within: 4
allow: [get_weather, set_timer]
cases:
  - id: barge-in
    turns:
      - wait: 5
        reply: {contains: kitchen}
      - utterance: what is the weather in Boston
        reply: {contains: Boston}
      - utterance: set a timer for five minutes
        interrupt: 1
        stops_within: 1.2
        reply: {contains: five minutes}

  - id: keypad-and-goodbye
    turns:
      - wait: 5
      - press: "12#"
        reply: {contains: twelve minutes}
      - utterance: goodbye for now
        hangs_up: true
