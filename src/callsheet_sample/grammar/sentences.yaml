# hassil templates, matched against normalised text (see text.py).
# {number}, {duration}, {day} and {unit} are whatever entities.py finds in the utterance.
language: en
lists:
  label: {wildcard: true}
  items: {wildcard: true}
  city: {wildcard: true}
  team: {wildcard: true}
  other_unit: {wildcard: true}
  operation:
    values:
      - {in: "(plus|added to)", out: add}
      - {in: "(minus|take away|less)", out: subtract}
      - {in: "(times|multiplied by)", out: multiply}
      - {in: "(divided by|over)", out: divide}
expansion_rules:
  what: "(what is|what was|tell me|give me|show me|get|check)"
  compute: "(what is|how much is|calculate|compute|work out|tell me)"
  start: "(set|start|create|make|begin|put on|i need|i want|give me) [up] [me]"
  a: "(a|an|the|my|another|a new|a second)"
  timer: "(timer|countdown)"
  named: "(called|named|labeled|labelled|for) [the|my] {label}"
  stop: "(cancel|stop|delete|remove|clear|end|turn off|dismiss)"
  it: "(it|that|that 1|this|them|those|the result|the answer)"
  list: "[the|my|our] [shopping|grocery] list"
  weather: "(weather [forecast|report]|forecast|temperature)"
  when: "[on|for|from] {day}"
  where: "(in|for|at) {city}"
  scale: "in {unit:to_unit}"
  sky: "(rain|snow|be (sunny|cold|hot|warm|windy|cloudy|raining|snowing))"
  the_team: "[the] {team}"
  amount: "({number:value} [of a|of an]|a|an) {unit:from_unit}"
  first: "({number:num1}|<it>)"
intents:
  set_timer:
    data:
      - sentences:
          - "[<start>] [<a>] <timer> [[for|of] {duration}] [<named>]"
          - "[<start>] [<a>] <timer> <named> for {duration}"
          - "[<start>] [<a>] {duration} [{label}] <timer>"
          - "[<start>] [<a>] {duration} <timer> <named>"
          - "<start> <a> {label} <timer> [for {duration}]"
          - "<start> another [1] for {duration} [<named>]"
          - "(count down|time) [for|from] {duration}"
          - "(remind me|wake me [up]|let me know|alert me) in {duration} [to {label}]"
  change_timer:
    data:
      - sentences: ["(make|change) (<it>|the <timer>) [to] {duration} [instead]"]
  cancel_timer:
    data:
      - sentences:
          - "<stop> [the|my|that] <timer> [<named>]"
          - "<stop> [the|my] {duration} <timer>"
          - "<stop> [the|my] {label} <timer>"
          - "<stop> the {label} 1"
          - "turn (the|my) [{label}] <timer> off"
  check_timers:
    data:
      - sentences:
          - "how (much time|long|much longer|much) [is|do i have] [left|remaining] [on (<it>|[the|my] [{label}] <timer>)]"
          - "(<what>|list|show|what are) [all] [the|my] [running|active] (timers|<timer> [status])"
          - "check [on] (the|my) {label} <timer>"
          - "(what|which|how many) timers (are [running|set|active]|do i have [running|set])"
          - "(are there|do i have) any timers [running|set]"
  undo:
    data:
      - sentences: ["(<stop>|undo|scratch) <it> [again]"]
  calculate:
    data:
      - sentences:
          - "[<compute>] [<first>] {operation} {number:num2}"
          - "what does <first> {operation} {number:num2} (equal|make)"
          - "(calculate|do) (something|some math|a calculation)"
      - sentences:
          - "add [up] {number:num1} (and|to|plus) {number:num2}"
          - "add {number:num2} [to <it>]"
          - "[<compute>] the sum of {number:num1} and {number:num2}"
        slots: {operation: add}
      - sentences:
          - "(subtract|take [away]) {number:num2} [[away] from <first>]"
          - "[<compute>] the difference between {number:num1} and {number:num2}"
        slots: {operation: subtract}
      - sentences:
          - "multiply [<first>] [(by|and|with|times) {number:num2}]"
          - "[<compute>] the product of {number:num1} and {number:num2}"
        slots: {operation: multiply}
      - sentences: ["divide [<first>] [by {number:num2}]"]
        slots: {operation: divide}
      - sentences: ["[<compute>] (double|twice) <first>"]
        slots: {operation: multiply, num2: 2}
      - sentences: ["[<compute>] triple <first>"]
        slots: {operation: multiply, num2: 3}
      - sentences: ["[<compute>] (halve|half [of]) <first>"]
        slots: {operation: divide, num2: 2}
      - sentences: ["[<compute>] {number:percent} percent of <first>"]
        slots: {operation: multiply}
  convert_measurement:
    data:
      - sentences:
          - "[convert|change|turn|<compute>] <amount> (to|in|into) ({unit:to_unit}|{other_unit})"
          - "convert <amount>"
          - "convert {number:value} {other_unit:other_source} (to|into) ({unit:to_unit}|{other_unit})"
          - "(convert|<compute>) (<it>|{number:value}) (to|in|into) {unit:to_unit}"
          - "how many {unit:to_unit} (is|are|[is|are] [there] in|make [up]|to) (<amount>|<it>)"
          - "<amount> is how many {unit:to_unit}"
          - "how (far|long|heavy|hot|cold) is <amount> in {unit:to_unit}"
  add_to_shopping_list:
    data:
      - sentences:
          - "(add|put|write) [something|{items}] (to|on|onto) (<list>|it) [too|as well]"
          - "(i|we) (need to (buy|get)|are out of|ran out of|need more) {items}"
          - "(buy|remember to buy|remind me to buy) {items}"
  add_more:
    data:
      - sentences: ["add {items} [too|as well]"]
  remove_from_shopping_list:
    data:
      - sentences:
          - "(remove|delete|take|cross|scratch|drop) [something|{items}] (from|off [of]) (<list>|it)"
          - "(cross|take|check) off {items} [(from|on) <list>]"
          - "(cross|take) {items} off"
  read_shopping_list:
    data:
      - sentences:
          - "(what is|what do (i|we) have|tell me what is|is there anything) (on|in) (<list>|it) [now]"
          - "(read|show|<what>) [me|out|back] (<list>|it) [back|out] [to me]"
          - "what do (i|we) need (to (buy|get)|from the store)"
  get_weather:
    data:
      - sentences:
          - "[<what>|how is|how was|what will] [the|{day}] <weather> [going to] [be] [like] [<when>] [<where>|there|outside] [<when>] [<scale>]"
          - "[<what>|how is] [the] {city} <weather> [<when>]"
          - "(will it|is it going to|did it) <sky> [<when>] [<where>|there] [<when>]"
          - "is it (raining|snowing|sunny|cold|hot|warm|windy|cloudy) [<where>|there|outside] [<when>]"
          - "how (hot|cold|warm) (is it [going to be]|will it be|was it) [<when>] [<where>|there|outside] [<when>] [<scale>]"
  get_score:
    data:
      - sentences:
          - "how (did|are) <the_team> (do|doing|play|get on) [<when>]"
          - "did <the_team> (win|lose|play) [<when>]"
          - "[<what>] [the] [final] (score|result) [(of|for|in|from) <the_team> [game]] [<when>]"
          - "[<what>] <the_team> [game] score [<when>]"
          - "who won the [{team}] game [<when>]"
  never_mind:
    data:
      - sentences: ["(never mind|nevermind|forget (it|that)|no [thanks]|nothing|cancel|stop)"]
  greeting:
    data:
      - sentences: ["(hi|hello|hey|good (morning|afternoon|evening)) [there|jarvis]"]
  wellbeing:
    data:
      - sentences: ["(how are you [doing] [today]|how is it going|what is up)"]
  thanks:
    data:
      - sentences: ["[great|perfect] (thanks|thank you|cheers) [a lot|so much|very much] [that is all]"]
  farewell:
    data:
      - sentences: ["(bye|goodbye|good night|see you [later]|that is all)"]
  identity:
    data:
      - sentences: ["(who are you|what are you|what is your name|what can you do|help)"]
  joke:
    data:
      - sentences: ["(tell me a joke|say something funny)"]
