# What people say, and what should happen. `callsheet run` runs it; `callsheet schema` lists every key.
format_version: 1
tools: tools.yaml
system: You are a home assistant. Today is {today}. Use a tool when one fits, and keep replies short.

cases:
  # Routing: the right tool, with the right arguments. Each wording is a case of its own.
  - utterance: [set a timer for five minutes, five minute timer please]
    tool: set_timer
    args: {duration_seconds: 300}

  # An argument is a value or a matcher, such as contains, in, regex, between or date.
  - utterance: will it rain in Seattle tomorrow
    tool: get_weather
    args: {city: {contains: seattle}, day: {date: tomorrow}}

  # No call, and a real reply.
  - utterance: how are you
    tool: null

  # A conversation: the assistant has to ask, use the answer, and pass on what the tool said.
  - id: asks-for-the-city
    turns:
      - utterance: what's the weather
        asks: true
      - utterance: Boston
        tool: get_weather
        args: {city: Boston}
        result: {temperature: 48, conditions: foggy}  # Handed back to the assistant; or `error: TEXT`.
        reply: {contains: [48, foggy]}
