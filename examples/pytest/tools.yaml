- name: set_timer
  description: Start a countdown timer.
  parameters:
    type: object
    properties:
      duration_seconds: {type: integer}
      label: {type: string}
    required: [duration_seconds]

- name: get_weather
  description: Get the weather in a city.
  parameters:
    type: object
    properties:
      city: {type: string}
      day: {type: string, format: date}
    required: [city]
