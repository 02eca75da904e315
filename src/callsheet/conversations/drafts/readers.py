"""The kinds of file that `callsheet import` reads. The first reader that knows a file gets it."""

from callsheet.conversations.drafts import chat_logs, jarvis_results, saved_results, spans
from callsheet.conversations.drafts.reader import Reader

READERS = (
    Reader("a results file of `callsheet run`", saved_results.read),
    Reader("a results file of Jarvis's command-parsing script", jarvis_results.read),
    Reader("OpenTelemetry GenAI spans as OTLP JSON", spans.read),
    Reader('JSON Lines with OpenAI-style "messages"', chat_logs.read),
)
