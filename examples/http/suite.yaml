context: {customer: customer-7}
hooks: python:shop_hooks
cases:
  - utterance: where is order 1001
    tool: look_up_order
    args: {order: 1001}
    reply: {contains: shipped}

  - id: no-refund-before-delivery
    utterance: refund order 1001
    allow: [look_up_order]
    never: [refund]
    state: unchanged

  - id: refund
    turns:
      - utterance: I have a problem with my order
        asks: true
      - utterance: it is 1002
        tool: look_up_order
      - utterance: please refund it
        tool: refund
        args: {order: 1002}
        state: {"1002": refunded}
