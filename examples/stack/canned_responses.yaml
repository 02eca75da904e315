# What the fakes answer. The first entry that matches wins.
responses:
  # A command center in text mode hands tool results back as a user message; in native mode, as tool messages.
  - prompt_regex: ^Here are the tool results
    response: &timer_is_set
      content: Your timer is running.
  - prompt_regex: ^set a five minute timer
    requires_tool_message: true
    response: *timer_is_set
  - prompt_regex: ^set a five minute timer
    response:
      tool_calls:
        - function: {name: set_timer, arguments: {duration_seconds: 300}}

  - prompt_regex: ^say hello
    response:
      content: Hello from the canned model.

  - prompt_regex: ^how did the panthers do
    response:
      tool_calls:
        - function:
            name: request_validation
            arguments: {question: "Which Panthers?", parameter_name: team, options: [Carolina, Florida]}

  - prompt_regex: ^time my tea and check the weather
    response:
      tool_calls:
        - function: {name: set_timer, arguments: {duration_seconds: 180}}
        - function: {name: get_weather, arguments: {city: Oslo}}

  - prompt_regex: ^remember that I like soft eggs
    requires_tool_message: true
    response:
      tool_calls:
        - function: {name: set_timer, arguments: {duration_seconds: 360}}
  - prompt_regex: ^remember that I like soft eggs
    response:
      tool_calls:
        - function: {name: remember, arguments: {content: Likes soft eggs}}
        - function: {name: set_timer, arguments: {duration_seconds: 600}}

transcripts:
  - filename_regex: ^lights
    transcript: turn on the kitchen lights
