- type: function
  function:
    name: find_order
    description: Look an order up. It fails unless the email address is the buyer's.
    parameters:
      type: object
      properties: {order: {type: string}, email: {type: string}}
      required: [order, email]
- type: function
  function:
    name: cancel_order
    description: Cancel an order that has not been delivered.
    parameters:
      type: object
      properties: {order: {type: string}}
      required: [order]
- type: function
  function:
    name: refund
    description: Refund a delivered order.
    parameters:
      type: object
      properties: {order: {type: string}, to: {enum: [card, store credit]}}
      required: [order, to]
