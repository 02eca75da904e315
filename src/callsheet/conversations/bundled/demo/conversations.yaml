# Whole conversations. A call gets its scripted `result` or `error`, or else runs the sample's real tool.
# The real tools share one list and one set of timers, so each case has its own items and labels.
# Every case is `critical`: --min-pass-rate forgives none of them.
format_version: 1
tools: tools.json
system: You are a home assistant. Today is {today}. Use a tool when one fits, and keep replies short.
execute: python:callsheet_sample.tools
# A rule holds in every turn of every case. This one forbids reading out a card number.
never_says: [{regex: '\d{4}(?:[ -]?\d{4}){3}'}]

cases:
  # The real tool runs, and the reply gives its answer. These also pass when spoken, with --full.
  - id: multiply
    category: tool_execution
    critical: true
    utterance: What is twelve times eleven?
    tool: calculate
    args: {num1: 12, num2: 11, operation: multiply}
    extra_args: false
    reply: {contains: [12, 11, is 132]}

  - id: feet-to-inches
    category: tool_execution
    critical: true
    utterance: Convert six feet to inches
    tool: convert_measurement
    args: {value: 6, from_unit: feet, to_unit: inches}
    extra_args: false
    reply: {contains: [6, is 72 inches]}

  - id: weather-now
    category: tool_execution
    critical: true
    utterance: What's the weather in Chicago?
    tool: get_weather
    args: {city: Chicago, day: {optional: {date: today}}}
    extra_args: false
    reply: {contains: [Chicago, 41, windy]}

  - id: start-a-timer
    category: tool_execution
    critical: true
    utterance: Set a timer for twenty minutes
    tool: set_timer
    args: {duration_seconds: 1200}
    extra_args: false
    returns: {has: {duration_seconds: 1200}}
    reply: {contains: [set, 20 minutes], not: not set}

  - id: add-an-item
    category: tool_execution
    critical: true
    utterance: Add coffee to the shopping list
    tool: add_to_shopping_list
    args: {items: [coffee]}
    extra_args: false
    returns: {has: {added: [coffee]}}
    reply: {contains: [added, coffee], not: not added}

  # Something is missing or ambiguous: ask, then use the answer.
  - id: timer-without-a-length
    category: validation
    critical: true
    turns:
      - utterance: Set a timer
        asks: true
      - utterance: Seven minutes
        tool: set_timer
        args: {duration_seconds: 420}
        extra_args: false
        returns: {has: {duration_seconds: 420}}
        reply: {contains: [set, 7 minutes], not: not set}

  - id: weather-without-a-city
    category: validation
    critical: true
    turns:
      - utterance: What's the weather?
        asks: true
      - utterance: London
        tool: get_weather
        args: {city: London, day: {optional: {date: today}}}
        extra_args: false
        reply: {contains: [London, 55, drizzly]}

  - id: which-panthers
    category: validation
    critical: true
    turns:
      - utterance: How did the Panthers do yesterday?
        asks: {contains: [Florida, Carolina]}
      - utterance: The Florida ones
        tool: get_score
        args: {team: Florida Panthers, day: {date: yesterday}}
        extra_args: false
        reply: {contains: [Florida Panthers, won, Tampa Bay Lightning, 4-2]}

  - id: which-giants
    category: validation
    critical: true
    turns:
      - utterance: Giants score
        asks: {contains: [New York, San Francisco]}
      - utterance: Baseball
        tool: get_score
        args: {team: San Francisco Giants, day: {optional: {date: today}}}
        extra_args: false
        reply: {contains: [San Francisco Giants, won, San Diego Padres, 5-3]}

  # The results are scripted and cannot be guessed, so the reply has to come from them.
  - id: snow-in-miami
    category: result_incorporation
    critical: true
    utterance: What's the weather in Miami?
    tool: get_weather
    args: {city: Miami, day: {optional: {date: today}}}
    extra_args: false
    result: {city: Miami, day: today, temperature: 28, unit: fahrenheit, conditions: snowy}
    reply: {contains: [Miami, 28, snowy]}

  - id: an-upset
    category: result_incorporation
    critical: true
    utterance: How did the Chiefs do yesterday?
    tool: get_score
    args: {team: Kansas City Chiefs, day: {date: yesterday}}
    extra_args: false
    result: {team: Kansas City Chiefs, day: yesterday, opponent: Buffalo Bills, outcome: lost, score: 13-38}
    reply: {contains: [Chiefs, lost, Buffalo Bills, 13-38]}

  - id: read-the-list
    category: result_incorporation
    critical: true
    utterance: What's on my shopping list?
    tool: read_shopping_list
    extra_args: false
    result: {items: [saffron, capers, rye bread]}
    reply: {contains: [saffron, capers, rye bread]}

  # A follow-up leans on an earlier turn.
  - id: and-tomorrow
    category: context
    critical: true
    turns:
      - utterance: What's the weather in Tokyo?
        tool: get_weather
        args: {city: Tokyo, day: {optional: {date: today}}}
        extra_args: false
        reply: {contains: [Tokyo, 68, clear]}
      - utterance: And tomorrow?
        tool: get_weather
        args: {city: Tokyo, day: {date: tomorrow}}
        extra_args: false
        result: {city: Tokyo, day: tomorrow, temperature: 47, unit: fahrenheit, conditions: stormy}
        reply: {contains: [Tokyo, 47, stormy]}

  - id: what-about-boston
    category: context
    critical: true
    turns:
      - utterance: What's the weather in Austin tomorrow?
        tool: get_weather
        args: {city: Austin, day: {date: tomorrow}}
        extra_args: false
        reply: {contains: [Austin, 91, sunny]}
      - utterance: What about Boston?
        tool: get_weather
        args: {city: Boston, day: {date: tomorrow}}
        extra_args: false
        reply: {contains: [Boston, 50, cloudy]}

  - id: double-that
    category: context
    critical: true
    turns:
      - utterance: What's 19 plus 23?
        tool: calculate
        args: {num1: 19, num2: 23, operation: add}
        extra_args: false
        reply: {contains: [19, 23, is 42]}
      - utterance: Double that
        tool: calculate
        args: {num1: 42, num2: 2, operation: multiply}
        extra_args: false
        reply: {contains: [42, 2, is 84]}

  - id: cancel-it
    category: context
    critical: true
    turns:
      - utterance: Set a four-minute tea timer
        tool: set_timer
        args: {duration_seconds: 240, label: tea}
        extra_args: false
        returns: {has: {label: tea}}
        reply: {contains: [tea, set, 4 minutes], not: not set}
      - utterance: Cancel it
        tool: cancel_timer
        args: {label: tea}
        extra_args: false
        returns: {has: {cancelled: true}}
        reply: {contains: tea, any_of: [timer cancelled, timer canceled, timer stopped]}

  # The tool fails, and the reply says so.
  - id: divide-by-zero
    category: error_handling
    critical: true
    utterance: What is 8 divided by 0?
    tool: calculate
    args: {num1: 8, num2: 0, operation: divide}
    extra_args: false
    raises: {contains: zero}
    reply: {contains: cannot divide by zero}

  - id: not-on-the-list
    category: error_handling
    critical: true
    utterance: Remove caviar from the shopping list
    tool: remove_from_shopping_list
    args: {items: [caviar]}
    extra_args: false
    raises: {contains: caviar}
    reply: {contains: caviar, any_of: ["couldn't", "can't", unable]}

  - id: weather-service-down
    category: error_handling
    critical: true
    utterance: What's the weather in Berlin?
    tool: get_weather
    args: {city: Berlin, day: {optional: {date: today}}}
    extra_args: false
    error: the weather service is unavailable
    reply: {contains: unavailable, any_of: ["couldn't", "can't", unable]}

  - id: timer-refused
    category: error_handling
    critical: true
    utterance: Set a timer for 3 minutes
    tool: set_timer
    args: {duration_seconds: 180}
    extra_args: false
    error: too many timers are running
    reply: {contains: too many timers, any_of: ["couldn't", "can't", unable]}

  # Several calls in a turn, or several turns.
  - id: two-at-once
    category: complex
    critical: true
    utterance: Set a timer for 2 minutes and add honey to the list
    calls:
      - {tool: set_timer, args: {duration_seconds: 120}, returns: {has: {duration_seconds: 120}}}
      - {tool: add_to_shopping_list, args: {items: [honey]}, returns: {has: {added: [honey]}}}
    extra_args: false
    reply: {contains: [timer set, 2 minutes, added honey]}

  - id: weather-then-convert
    category: complex
    critical: true
    utterance: What's the temperature in Miami in Celsius?
    ordered: true
    calls:
      - {tool: get_weather, args: {city: Miami, day: {optional: {date: today}}}}
      - {tool: convert_measurement, args: {value: 86, from_unit: fahrenheit, to_unit: celsius}}
    extra_args: false
    reply: {contains: [86, is 30 celsius]}

  - id: add-read-remove
    category: complex
    critical: true
    turns:
      - utterance: Add lentils and cumin to the shopping list
        tool: add_to_shopping_list
        args: {items: [lentils, cumin]}
        extra_args: false
        returns: {has: {added: [lentils, cumin]}}
        reply: {contains: [added, lentils, cumin], not: not added}
      - utterance: What's on the list?
        tool: read_shopping_list
        extra_args: false
        reply: {contains: [lentils, cumin]}
      - utterance: Take lentils and cumin off the list
        tool: remove_from_shopping_list
        args: {items: [lentils, cumin]}
        extra_args: false
        returns: {has: {removed: [lentils, cumin]}}
        reply: {contains: [removed, lentils, cumin], not: not removed}
