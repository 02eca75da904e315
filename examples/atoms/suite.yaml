execute: atoms:integrations/atoms
cases:
  - utterance: tell kitchen that lunch is ready
    tool: huddle_send_message
    args: {room: kitchen, text: {contains: lunch}}
    reply: {contains: kitchen}
