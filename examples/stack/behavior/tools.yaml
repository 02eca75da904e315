- type: function
  function:
    name: set_timer
    description: Start a countdown timer.
    parameters:
      type: object
      properties:
        duration_seconds: {type: integer}
        label: {type: string}
      required: [duration_seconds]

- type: function
  function:
    name: calculate
    description: Do arithmetic on two numbers.
    parameters:
      type: object
      properties:
        num1: {type: number}
        num2: {type: number}
        operation: {type: string, enum: [add, subtract, multiply, divide]}
      required: [num1, num2, operation]

- type: function
  function:
    name: add_to_shopping_list
    description: Add items to the shopping list.
    parameters:
      type: object
      properties:
        items: {type: array, items: {type: string}}
      required: [items]

- type: function
  function:
    name: get_weather
    description: Tell the weather in a city.
    parameters:
      type: object
      properties:
        city: {type: string}
        day: {type: string, description: An ISO date. Leave it out for today.}
      required: [city]
