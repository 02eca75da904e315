"""The kinds of matcher. Each module here has a `KINDS` dict, from a matcher's name to its `Kind`."""

# In the order in which hints and editors list the matchers.
MODULES = (
    "equals",
    "contains",
    "regex",
    "between",
    "similar",
    "date",
    "has",
    "negation",
    "presence",
)
