# The devices of the throwaway Home Assistant that run.py starts. They exist only in memory.
floors: [{name: Upstairs}]
areas: [{name: Kitchen}, {name: Hall}, {name: Bedroom, floor: Upstairs}]
speaker_area: Bedroom
entities:
  - {name: Kitchen Light, domain: light, area: Kitchen}
  - {name: Bedroom Lamp, domain: light, area: Bedroom, aliases: [Reading Light]}
  - {name: Coffee Maker, domain: switch, area: Kitchen}
  - {name: Front Door, domain: lock, area: Hall}
  - {name: Blind, domain: cover, area: Bedroom, attributes: {device_class: blind}}
  - {name: Outside Temperature, domain: sensor, state: "12", attributes: {unit_of_measurement: °C}}
