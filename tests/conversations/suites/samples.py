import msgspec

from callsheet.support.documents.source import Source
from callsheet.support.documents.yaml_reader import YamlDocument

TOOLS = """\
- type: function
  function:
    name: set_timer
    parameters: {type: object, properties: {seconds: {type: number}, label: {type: string}, roomName: {}}}
  keywords: [timer]
- name: get_score
  parameters: {type: object, properties: {team: {type: string}, day: {type: string}}}
"""

EVERY_KEY = """\
format_version: 1
$schema: suite.schema.json
tools: tools.yaml
system: Today is {today}.
timezone: Europe/Berlin
now: 2026-03-08T09:30
language: de
execute: mcp:server --flag
hooks: python:hooks
context: {room: den, user: ann}
results: {set_timer: {ok: true}}
allow: get_score
repeat: 3
min_pass_rate: 60
until: turn_end
within: 2
cases:
  - id: whole
    description: All of it
    category: complex
    critical: true
    skip: not yet
    xfail: true
    history: [{user: hi}, {role: assistant, content: hello}]
    given: {light.den: on}
    context: {user: bob}
    allow: []
    turns:
      - utterance: start
      - utterance: two things
        audio: clip.wav
        calls:
          - tool: set_timer
            args:
              seconds: 300
            result: null
          - {tool: get_score, args: {team: {contains: x}}, error: down}
          - {tool: get_score, raises: {contains: team}}
        ordered: true
        extra_calls: true
        extra_args: false
        never: unlock
        asks: false
        reply: {contains: 5}
        judge: It is polite
        state: {light.den: off}
        within: 1.5
      - utterance: well?
        state: unchanged
        either:
          - asks: {contains: which}
          - {tool: null, silent: true}
"""


def meaning(cases):
    """Cases without their places, which differ from one format to another."""

    def stripped(value):
        if isinstance(value, dict):
            places = ("suite", "line", "lines", "arg_lines")
            return {key: stripped(item) for key, item in value.items() if key not in places}
        return [stripped(item) for item in value] if isinstance(value, list | tuple) else value

    return msgspec.json.encode(stripped(msgspec.to_builtins(cases)), order="sorted")


def read_yaml(path):
    return YamlDocument(path.read_bytes().decode(), Source(path)).whole()
