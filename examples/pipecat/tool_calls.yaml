# Over its WebSocket and WebRTC the agent reports its calls, so these can be checked. A telephone hides them.
- utterance: what is the weather in Miami
  tool: get_weather
  args: {city: Miami}
  returns: {has: {conditions: sunny}}
  reply: {contains: sunny}

- utterance: add milk to the shopping list
  tool: add_to_shopping_list
  args: {items: [milk]}
