# Requests and the calls that they should bring. Model-labelled.
tools: tools.yaml
cases:
  - utterance: set a timer for five minutes
    tool: set_timer
    args: {duration_seconds: 300}
  - utterance: start a 90 second timer
    tool: set_timer
    args: {duration_seconds: 90}
  - utterance: set a timer for an hour and a half
    tool: set_timer
    args: {duration_seconds: 5400}

  - utterance: what is 12 times 7
    tool: calculate
    args: {num1: 12, num2: 7, operation: multiply}
  - utterance: divide 144 by 6
    tool: calculate
    args: {num1: 144, num2: 6, operation: divide}

  - utterance: add olive oil to the shopping list
    tool: add_to_shopping_list
    args: {items: {contains: olive oil}}
  - utterance: put eggs and flour on my shopping list
    tool: add_to_shopping_list
    args: {items: {contains: [eggs, flour]}}

  - utterance: what's the weather in Boston
    tool: get_weather
    args: {city: {contains: boston}}
  - utterance: is it raining in Seattle
    tool: get_weather
    args: {city: {contains: seattle}}

  - utterance: good morning
    tool: null
  - utterance: thank you
    tool: null
