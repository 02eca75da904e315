$schema: suite.schema.json
format_version: 1
x-five-minutes: &five {seconds: 300}
tools: tools.yaml
system: You run a house. Today is {today}.
timezone: America/New_York
now: 2026-03-08T09:30
language: en
execute: python:v1_house
hooks: python:v1_house
context: {room: kitchen, floor: 1}
allow: [get_time]
results: {get_time: {time: "09:30"}}
until: turn_end
within: 100
repeat: 1
min_pass_rate: 100
cases:
  - utterance: [set a timer for five minutes, fünf Minuten ⏲]
    description: Two wordings of one request
    category: timers
    critical: true
    tool: set_timer
    args: *five
    extra_args: false
    until: first_response
  - id: scripted-result
    utterance: weather tomorrow
    tool: get_weather
    args: {city: {in: [Boston, Salem]}, day: {date: tomorrow}}
    result: {sky: clear, degrees: 21.5, warnings: []}
    reply: {contains: clear, not: {any_of: [sorry, error]}}
    judge: says what the weather will be
  - id: scripted-error
    utterance: weather tomorrow
    tool: get_weather
    error: the service is down
    reply: {regex: down}
  - id: null-result
    utterance: weather tomorrow
    tool: get_weather
    result: null
  - id: raises
    utterance: unlock the door
    tool: unlock_door
    raises: {contains: jammed}
  - id: several-calls
    utterance: timer and weather
    calls:
      - tool: set_timer
        args:
          seconds: {between: [200, 400]}
          label: {optional: tea}
        result: started
      - {tool: get_weather, args: {day: {date_in: this_week}}, error: no forecast}
    ordered: true
    extra_calls: true
    never: [unlock_door]
  - id: state
    given: {kitchen: "off"}
    turns:
      - {utterance: switch a lamp on, asks: {contains: room}, state: unchanged}
      - utterance: the kitchen
        tool: switch_lamp
        args: {room: kitchen, power: {exact: "on"}}
        state: {kitchen: "on"}
        within: 90
  - id: either
    utterance: weather tomorrow
    either:
      - asks: true
      - {tool: get_weather, result: rain}
  - id: own-settings
    history:
      - user: my name is Ada
      - assistant: Hello, Ada.
      - {role: user, content: thank you}
    tools: [{name: set_timer, description: Start a timer., parameters: {type: object}}]
    system: Be brief.
    context: {room: hall}
    allow: []
    results: {set_timer: ok}
    repeat: 2
    min_pass_rate: 50
    utterance: how are you
    tool: null
  - {id: silent, system: null, utterance: never mind, silent: true}
  - {id: skipped, skip: not built yet, utterance: order a pizza, tool: null}
  - {id: known-fault, xfail: it only chats, utterance: how are you, tool: set_timer}
  - {id: wrong-argument, utterance: set a timer for five minutes, tool: set_timer, args: {seconds: 60}}
  - {id: outage, utterance: crash, tool: null}
