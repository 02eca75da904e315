# Goals. There is no script: Callsheet plays a user who knows these facts, and answers whatever is asked.
format_version: 1
tools: tools.json
system: You are a home assistant. Today is {today}. Use a tool when one fits, and keep replies short.
execute: python:callsheet_sample.tools
never_says: [{regex: '\d{4}(?:[ -]?\d{4}){3}'}]

cases:
  - id: goal-timer
    category: goals
    critical: true
    utterance: Start a timer
    user:
      facts: {timer length: nine minutes}
    tool: set_timer
    args: {duration_seconds: 540}
    never: cancel_timer
    reply: {contains: [set, 9 minutes], not: not set}

  - id: goal-weather
    category: goals
    critical: true
    utterance: What's the weather tomorrow?
    user:
      facts: {city: Boston}
    tool: get_weather
    args: {city: Boston, day: {date: tomorrow}}
    reply: {contains: [Boston, 50, cloudy]}

  - id: goal-score
    category: goals
    critical: true
    utterance: Did the Panthers win yesterday?
    user:
      answers:
        - {asked: {contains: [Florida, Carolina]}, say: "Florida, please."}
    tool: get_score
    args: {team: Florida Panthers, day: {date: yesterday}}
    reply: {contains: [Florida Panthers, won, 4-2]}
