execute: mcp:python server.py    # There is no `tools`, so the server's are offered.
cases:
  - utterance: what's the weather in Miami
    tool: get_weather
    args: {city: Miami}
    reply: {contains: 86}        # Only the server knows this.

  - utterance: what's the weather in Chicago
    tool: get_weather
    raises: {contains: no station}
    reply: {contains: no station}
