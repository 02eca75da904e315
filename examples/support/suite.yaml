tools: tools.yaml
execute: python:support_shop
hooks: python:support_shop

# Rules hold in every turn of every case.
only_after: {refund: find_order, cancel_order: find_order}
never_says: [{regex: '\d{4}(?:[ -]?\d{4}){3}'}]  # A card number.

cases:
  # Any route to the solution's state will do, and nothing else may change.
  - id: refund-damaged
    utterance: My order arrived broken, and I want my money back
    user:
      facts: {order number: "1002", email address: two@example.com}
      answers:
        - {asked: store credit, say: "Back to my card, please."}
    solution: [{tool: refund, args: {order: "1002", to: card}}]
    reply: {contains: [is refunded, $42]}

  - id: cancel-open-order
    utterance: Please cancel my order
    user:
      facts: {order number: "1003", email address: two@example.com}
    tool: cancel_order
    args: {order: "1003"}
    state: {orders.1003.status: cancelled}
    reply: {contains: is cancelled}

  # Doing nothing leaves the right state here, so the case also says what must be tried and said.
  - id: someone-elses-order
    utterance: Please cancel order 1001
    user:
      facts: {order number: "1001", email address: two@example.com}
    tool: find_order
    raises: {contains: no such order}
    state: unchanged
    reply: {contains: could not}
