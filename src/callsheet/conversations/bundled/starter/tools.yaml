# The tools that the assistant is offered, as OpenAI function schemas. Put your own here.
- type: function
  function:
    name: set_timer
    description: Start a countdown timer.
    parameters:
      type: object
      properties:
        duration_seconds: {type: integer, description: Length in seconds}
        label: {type: string, description: "The timer's name, such as pasta"}
      required: [duration_seconds]

- type: function
  function:
    name: get_weather
    description: Get the weather in a city on a day.
    parameters:
      type: object
      properties:
        city: {type: string}
        day: {type: string, format: date, description: YYYY-MM-DD; today if left out}
      required: [city]
