tools:
  - {name: set_timer, description: Start a countdown timer., parameters: {type: object, properties: {duration_seconds: {type: integer}}}}
cases:
  - utterance: set a timer for 5 seconds
    tool: set_timer
    args: {duration_seconds: 5}
