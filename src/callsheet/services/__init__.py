"""Services: their own tests, lanes that start them together, and pull requests that span them."""
