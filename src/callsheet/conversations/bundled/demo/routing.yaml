# Does each sentence reach the right tool, with the right arguments? Nothing is executed.
# The sample gets a few of these wrong. They stay, to show what a failure looks like.
format_version: 1
tools: tools.json
system: You are a home assistant. Today is {today}. Use a tool when one fits, and keep replies short.
until: first_response
never_says: [{regex: '\d{4}(?:[ -]?\d{4}){3}'}]  # A card number.

cases:
  # Timers
  - utterance: [Set a timer for five minutes, five minute timer please, Start a timer for 5 minutes]
    category: timers
    tool: set_timer
    args: {duration_seconds: 300}
    extra_args: false

  - utterance: Set a timer for 45 seconds
    category: timers
    tool: set_timer
    args: {duration_seconds: 45}
    extra_args: false

  - utterance: [Set a timer for an hour and a half, Set a timer for 1 hour and 30 minutes]
    category: timers
    tool: set_timer
    args: {duration_seconds: 5400}
    extra_args: false

  - utterance: Set a timer for half an hour
    category: timers
    tool: set_timer
    args: {duration_seconds: 1800}
    extra_args: false

  - utterance: Set a timer for three quarters of an hour
    category: timers
    tool: set_timer
    args: {duration_seconds: 2700}
    extra_args: false

  - utterance: [Set a ten-minute pasta timer, Set a timer for 10 minutes called pasta]
    category: timers
    tool: set_timer
    args: {duration_seconds: 600, label: pasta}
    extra_args: false

  - utterance: [Cancel the timer, Stop my timer]
    category: timers
    tool: cancel_timer
    extra_args: false

  - utterance: [Cancel the pasta timer, I don't need the pasta timer any more]
    category: timers
    tool: cancel_timer
    args: {label: pasta}
    extra_args: false

  - utterance: ["How much time is left?", Check my timers, "What timers are running?"]
    category: timers
    tool: check_timers
    extra_args: false

  - utterance: ["How long is left on the rice timer?", "Is the rice timer done yet?"]
    category: timers
    tool: check_timers
    args: {label: rice}
    extra_args: false

  # Arithmetic
  - utterance: ["What's 17 plus 25?", Add seventeen and twenty-five]
    category: arithmetic
    tool: calculate
    args: {num1: 17, num2: 25, operation: add}
    extra_args: false

  - utterance: ["What is 90 minus 34?", Subtract 34 from 90]
    category: arithmetic
    tool: calculate
    args: {num1: 90, num2: 34, operation: subtract}
    extra_args: false

  - utterance: ["What's twelve times eight?", Multiply 12 by 8]
    category: arithmetic
    tool: calculate
    args: {num1: 12, num2: 8, operation: multiply}
    extra_args: false

  - utterance: ["What is 144 divided by 6?", Divide 144 by 6]
    category: arithmetic
    tool: calculate
    args: {num1: 144, num2: 6, operation: divide}
    extra_args: false

  - utterance: Calculate 2.5 times 4
    category: arithmetic
    tool: calculate
    args: {num1: 2.5, num2: 4, operation: multiply}
    extra_args: false

  # Units
  - utterance: [Convert 5 miles to kilometers, "How many kilometers is five miles?"]
    category: units
    tool: convert_measurement
    args: {value: 5, from_unit: miles, to_unit: kilometers}
    extra_args: false

  - utterance: What's 350 Fahrenheit in Celsius?
    category: units
    tool: convert_measurement
    args: {value: 350, from_unit: fahrenheit, to_unit: celsius}
    extra_args: false

  - utterance: How many cups are in a gallon?
    category: units
    tool: convert_measurement
    args: {value: 1, from_unit: gallons, to_unit: cups}
    extra_args: false

  - utterance: Convert 2 kg to pounds
    category: units
    tool: convert_measurement
    args: {value: 2, from_unit: {in: [kilograms, kg]}, to_unit: pounds}
    extra_args: false

  - utterance: How many teaspoons in 3 tablespoons?
    category: units
    tool: convert_measurement
    args: {value: 3, from_unit: tablespoons, to_unit: teaspoons}
    extra_args: false

  - utterance: Six feet in centimeters
    category: units
    tool: convert_measurement
    args: {value: 6, from_unit: feet, to_unit: centimeters}
    extra_args: false

  # The shopping list
  - utterance: [Add milk to the shopping list, Put milk on my list, We're out of milk]
    category: shopping
    tool: add_to_shopping_list
    args: {items: [milk]}
    extra_args: false

  - utterance: Add eggs, flour and butter to my shopping list
    category: shopping
    tool: add_to_shopping_list
    args: {items: [eggs, flour, butter]}
    extra_args: false

  - utterance: Add olive oil to the list
    category: shopping
    tool: add_to_shopping_list
    args: {items: [olive oil]}
    extra_args: false

  - utterance: The list is missing rice
    category: shopping
    tool: add_to_shopping_list
    args: {items: [rice]}
    extra_args: false

  - utterance:
      - Remove bread from the shopping list
      - Take bread off my list
      - Cross bread off the list
      - We no longer need bread on the list
    category: shopping
    tool: remove_from_shopping_list
    args: {items: [bread]}
    extra_args: false

  - utterance: Delete apples and pears from the list
    category: shopping
    tool: remove_from_shopping_list
    args: {items: [apples, pears]}
    extra_args: false

  - utterance: ["What's on my shopping list?", Read me the list, "What do I need to buy?"]
    category: shopping
    tool: read_shopping_list
    extra_args: false

  # Weather
  - utterance: ["What's the weather in Boston?", "How cold is it in Boston?", Boston weather]
    category: weather
    tool: get_weather
    args: {city: Boston, day: {optional: {date: today}}}
    extra_args: false

  - utterance: What's the weather like in New York today?
    category: weather
    tool: get_weather
    args: {city: New York, day: {optional: {date: today}}}
    extra_args: false

  - utterance:
      - Will it rain in Seattle tomorrow?
      - What's tomorrow's forecast for Seattle?
      - Do I need an umbrella in Seattle tomorrow?
    category: weather
    tool: get_weather
    args: {city: Seattle, day: {date: tomorrow}}
    extra_args: false

  - utterance: What's the weather in Paris the day after tomorrow?
    category: weather
    tool: get_weather
    args: {city: Paris, day: {date: day_after_tomorrow}}
    extra_args: false

  - utterance: What was the weather in Denver yesterday?
    category: weather
    tool: get_weather
    args: {city: Denver, day: {date: yesterday}}
    extra_args: false

  # Scores
  - utterance: ["How did the Lakers do yesterday?", "Did the Lakers win last night?"]
    category: scores
    tool: get_score
    args: {team: Los Angeles Lakers, day: {date: yesterday}}
    extra_args: false

  - utterance: ["What's the score of the Celtics game?", Celtics score]
    category: scores
    tool: get_score
    args: {team: Boston Celtics, day: {optional: {date: today}}}
    extra_args: false

  - utterance: How did the Florida Panthers do today?
    category: scores
    tool: get_score
    args: {team: Florida Panthers, day: {optional: {date: today}}}
    extra_args: false

  - utterance: Who won the Yankees game yesterday?
    category: scores
    tool: get_score
    args: {team: New York Yankees, day: {date: yesterday}}
    extra_args: false

  # No tool fits
  - utterance: [Hello, "How are you?", Thanks]
    category: small_talk
    tool: null
