system: You are a kitchen assistant.
tools:
  - name: get_weather
    description: Get the weather in a city.
    parameters: {type: object, properties: {city: {type: string}}, required: [city]}
  - name: set_timer
    description: Start a timer.
    parameters: {type: object, properties: {duration_seconds: {type: integer}}, required: [duration_seconds]}
cases:
  - id: tool-turn
    utterance: what is the weather in Boston
    tool: get_weather
    args: {city: Boston}
    result: {city: Boston, conditions: sunny}
    reply: {contains: sunny}

  - id: follow-up
    turns:
      - utterance: what is the weather in Miami
        tool: get_weather
        args: {city: Miami}
      - utterance: what about Boston
        tool: get_weather
        args: {city: Boston}

  - id: history
    history: [{user: what is the weather in Miami}, {assistant: It is sunny in Miami.}]
    utterance: what about Boston
    tool: get_weather
    args: {city: Boston}

  - id: barge-in
    turns:
      - utterance: what is the weather in Boston
        tool: get_weather
        result:
          city: Boston
          conditions: sunny this morning, with heavy rain after lunch, and a strong wind from the east all night
      - utterance: set a timer for five minutes
        interrupt: 1
        tool: set_timer
        args: {duration_seconds: 300}
