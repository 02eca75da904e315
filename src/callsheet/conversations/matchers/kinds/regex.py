"""`regex`: the matcher that searches the value for a pattern."""

from callsheet.conversations.matchers import patterns
from callsheet.conversations.matchers.kind import TEXT_SCHEMA, Kind
from callsheet.conversations.matchers.values import texts_in

KINDS = {
    "regex": Kind(
        lambda operand, subject: patterns.search(operand, texts_in(subject.value)),
        patterns.check_pattern,
        lambda operand, _in_reply: f"text matching /{operand}/",
        "This pattern is found. Start it with (?i) to ignore case.",
        TEXT_SCHEMA,
        cell="text",
        denial=lambda operand, _in_reply: f"no text matching /{operand}/",
    ),
}
