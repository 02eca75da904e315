"""The kinds of file that `callsheet import` reads. The first reader that knows a file gets it."""

from callsheet.conversations.drafts import saved_results
from callsheet.conversations.drafts.reader import Reader

READERS = (Reader("a results file of `callsheet run`", saved_results.read),)
