# Twenty commands for the sample, each a whole turn: a call, its result, and a spoken reply.
tools: tools.json
execute: python:callsheet_sample.tools
cases:
  - {utterance: set a timer for five minutes, tool: set_timer, args: {duration_seconds: 300}}
  - {utterance: what is twelve times eight, tool: calculate, args: {operation: multiply}, reply: {contains: 96}}
  - {utterance: what's the weather in Chicago, tool: get_weather, args: {city: Chicago}}
  - {utterance: add butter to the shopping list, tool: add_to_shopping_list, args: {items: {contains: butter}}}
  - {utterance: convert three miles to kilometers, tool: convert_measurement, args: {value: 3}}
  - {utterance: how did the Yankees do, tool: get_score, args: {team: {contains: Yankees}}}
  - {utterance: start a ninety second timer, tool: set_timer, args: {duration_seconds: 90}}
  - {utterance: what is on my shopping list, tool: read_shopping_list}
  - {utterance: divide eighty by four, tool: calculate, args: {num1: 80, num2: 4}, reply: {contains: 20}}
  - {utterance: how long is left on my timers, tool: check_timers}
  - {utterance: is it raining in Seattle, tool: get_weather, args: {city: Seattle}}
  - {utterance: put apples and coffee on the list, tool: add_to_shopping_list, args: {items: {contains: apples}}}
  - {utterance: how many ounces are in two pounds, tool: convert_measurement, args: {value: 2}}
  - {utterance: set a timer for half an hour, tool: set_timer, args: {duration_seconds: 1800}}
  - {utterance: what is fifteen plus twenty seven, tool: calculate, args: {operation: add}, reply: {contains: 42}}
  - {utterance: did the Lakers win, tool: get_score, args: {team: {contains: Lakers}}}
  - {utterance: what's the temperature in Boston, tool: get_weather, args: {city: Boston}}
  - {utterance: convert seventy degrees Fahrenheit to Celsius, tool: convert_measurement, args: {value: 70}}
  - {utterance: thank you very much, tool: null}
  - {utterance: hello there, tool: null}
