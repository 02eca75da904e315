cases:
  # These ask only which intent matches, so they also run without --act.
  - utterance: [turn on the kitchen light, switch the kitchen light on]
    either:
      - {tool: HassTurnOn, args: {name: light.kitchen_light}}
      - {tool: HassTurnOn, args: {area: Kitchen, domain: light}}

  - utterance: turn on the coffee maker
    tool: HassTurnOn
    args: {name: switch.coffee_maker}     # by entity id, or by name as below

  - utterance: set the reading light to forty percent
    tool: HassLightSet
    args: {name: Bedroom Lamp, brightness: 40}

  - utterance: turn off the lights
    context: {device: Speaker}            # it stands in the bedroom
    tool: HassTurnOff
    args: {area: Bedroom, domain: light}

  - utterance: make me a sandwich
    tool: null

  # These need a reply, a state or a follow-up, so they need --act.
  - utterance: what is the outside temperature
    tool: HassGetState
    reply: {contains: 12}
    state: unchanged

  - utterance: lock the front door
    given: {lock.front_door: unlocked}
    tool: HassTurnOn
    state: {lock.front_door: locked}

  - id: follow-up
    turns:
      - utterance: set the bedroom lamp to 50 percent
        tool: HassLightSet
        state: {light.bedroom_lamp: "on", light.bedroom_lamp.brightness: {between: [126, 129]}}
      - utterance: turn it off
        tool: HassTurnOff
        args: {name: Bedroom Lamp}
        state: {light.bedroom_lamp: "off"}
