language: en
timezone: UTC
tools:
  - name: set_timer
    description: Start a timer.
    parameters: {type: object, properties: {duration_seconds: {type: integer}}}
cases:
  - id: timer
    utterance: set a timer for five minutes
    tool: set_timer
    args: {duration_seconds: 300}
    reply: {contains: timer}
  - id: recorded
    audio: recording.wav
    reply: {regex: '\w'}
