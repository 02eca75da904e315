"""Tells an offer of more help, such as "Anything else?", from a question that has a topic."""

import re

from callsheet.conversations.checks.questions.grammar import Grammar


def offers_more(words: str, grammar: Grammar) -> bool:
    """Whether a sentence that looks like a question only offers more help. `words` is `Sentence.words`."""
    if not grammar.more.occur_in(words):
        return False
    # Each alternative becomes a clause, and keeps its "or".
    clauses = re.split(", ", grammar.alternative.pattern.sub(r", \g<0>", words))
    clauses = [clause.strip() for clause in clauses if clause.strip()]
    has_offer = False
    for clause in clauses:
        alternative = grammar.alternative.pattern.match(clause)
        rest = clause[alternative.end() :].lstrip() if alternative else clause
        if _is_offer(rest, grammar):
            # "Tea, coffee, or something else?" is a choice.
            if alternative and not has_offer:
                return False
            has_offer = True
        elif _asks_for_itself(rest, grammar):
            return False
    return has_offer


def _is_offer(clause: str, grammar: Grammar) -> bool:
    start = _general_start(clause, grammar)
    more = grammar.more.pattern.search(clause)
    if not more or grammar.no_offer.occur_in(clause):
        return False
    offers_help_first = more.start() < len(start) and grammar.help.occur_in(start)
    return start == clause or offers_help_first or grammar.plain_offer.occur_in(clause)


def _asks_for_itself(clause: str, grammar: Grammar) -> bool:
    if _general_start(clause, grammar) == clause:
        return False
    return any(
        each.occur_in(clause) for each in (grammar.question_word, grammar.request, grammar.instruction)
    )


def _general_start(clause: str, grammar: Grammar) -> str:
    found = grammar.general.pattern.match(clause)
    return found[0] if found else ""
