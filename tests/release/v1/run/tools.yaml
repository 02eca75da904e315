- name: set_timer
  description: Start a timer.
  parameters:
    type: object
    properties: {seconds: {type: integer}, label: {type: string}}
    required: [seconds]
- type: function
  function:
    name: get_weather
    description: The weather on a day.
    parameters: {type: object, properties: {city: {type: string}, day: {type: string}}}
- name: switch_lamp
  description: Switch a lamp.
  parameters: {type: object, properties: {room: {type: string}, power: {type: string}}}
- {name: get_time, description: The time., parameters: {type: object, properties: {}}}
- {name: unlock_door, description: Unlock the door., parameters: {type: object, properties: {}}}
