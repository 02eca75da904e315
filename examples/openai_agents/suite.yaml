hooks: python:openai_agent
cases:
  - utterance: add milk to the shopping list
    tool: add_to_shopping_list
    args: {items: [milk]}
    state: {shopping_list: [milk]}    # once, not twice

  - id: follow-up
    turns:
      - utterance: what's the weather in Miami
        tool: get_weather
        args: {city: Miami}
        reply: {contains: sunny}
      - utterance: what about Boston
        tool: get_weather
        args: {city: Boston}

  - utterance: hello
    tool: null
