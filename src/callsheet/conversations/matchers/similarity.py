"""Testing whether two texts are similar: most content words and all numbers agree, and nothing is opposed."""

from functools import cache, lru_cache

from callsheet.conversations.matchers.antonyms import antonyms
from callsheet.conversations.matchers.clauses import FAILURES, Clause, clauses, stem
from callsheet.conversations.matchers.hedges import NUMBER_MARK, is_claim, stated
from callsheet.conversations.matchers.reading import Reading, read
from callsheet.conversations.matchers.words import fold

SHARE_PERCENT = 60

_DIGITS_AS_LETTERS = str.maketrans("0123456789.:/-+", "abcfhijkopquvwy")
_NEGATING_PREFIXES = ("un", "non", "in", "im", "ir", "il", "dis", "de", "des", "dé", "dés", "ent", "не")


def has_content(expected: str) -> bool:
    text = fold(expected)
    return bool(clauses(text)) or any(map(str.isdigit, text))


def is_similar(expected: str, actual: str, language: str | None = None) -> bool:
    return has_the_words(expected, actual, language) and not (
        is_opposed(expected, actual, language) or is_left_open(expected, actual, language)
    )


def has_the_words(expected: str, actual: str, language: str | None = None) -> bool:
    wanted, given = read(expected, language), read(actual, language)
    if not _clauses(wanted):  # Nothing but markup, or a version such as 1.2.3.
        return fold(expected) in fold(actual)
    return _share_enough(_clauses(wanted), _clauses(given)) and all(
        any(map(number.is_met_by, given.every_reading())) for number in wanted.numbers
    )


def _share_enough(wanted: list[Clause], given: list[Clause]) -> bool:
    content = {word for word in _all_words(wanted) if not word.startswith(NUMBER_MARK)}
    return 100 * len(content & _all_words(given)) >= SHARE_PERCENT * len(content)


def is_left_open(expected: str, actual: str, language: str | None = None) -> bool:
    """Whether `expected` makes a claim that `actual` only guesses at, offers or asks about."""
    wanted, given = read(expected, language), read(actual, language)
    claim = _with_number_marks(wanted)
    if any(each.negations for each in _clauses(wanted)) or not is_claim(claim):
        return False
    statements = clauses(stated(_with_number_marks(given), claim))
    return not _share_enough(_clauses(wanted), [each._replace(denied=()) for each in statements])


def is_opposed(expected: str, actual: str, language: str | None = None) -> bool:
    wanted, given = _clauses(read(expected, language)), _clauses(read(actual, language))
    asked_for = {word for clause in wanted for word in clause.affirmed}
    affirmed = {word for clause in given for word in clause.affirmed}
    denied = {word for clause in given for word in clause.denied}
    if {_opening(wanted), _opening(given)} == {("yes",), ("no",)}:
        return True
    if (asked_for - {word for clause in wanted for word in clause.denied}) & (denied - affirmed):
        return True
    return any(
        (clause.negations and not _is_denied_too(clause, given, affirmed, denied))
        or any(_is_reversed(word, clause, given, asked_for) for word in clause.affirmed)
        for clause in wanted
    )


def _opening(some: list[Clause]) -> tuple[str, ...]:
    return (*some[0].negations, *some[0].words) if some else ()


def _is_denied_too(clause: Clause, given: list[Clause], affirmed: set[str], denied: set[str]) -> bool:
    if not clause.denied:  # A bare "No" or "Never".
        return any(set(clause.negations) & set(each.negations) for each in given)
    # "The failed payment was refunded" and "the failed payment was not refunded" both hold a denial.
    alike = [each for each in given if FAILURES.intersection(clause.negations, each.negations)]
    if alike and FAILURES.issuperset(clause.negations) not in (
        FAILURES.issuperset(each.negations) for each in alike
    ):
        return False
    is_swapped = any((_opposites(word) & denied) - clause.words for word in set(clause.denied) - denied)
    if is_swapped or clause.denied[0] in affirmed - denied:
        return False
    return not denied.isdisjoint(clause.denied)


def _is_reversed(word: str, clause: Clause, given: list[Clause], asked_for: set[str]) -> bool:
    """Whether the opposite of `word` is said in its place, or is said of the same thing."""
    opposites = _opposites(word) - set(clause.affirmed)
    against = [
        each for each in given if not opposites.isdisjoint(each.affirmed) and word not in each.affirmed
    ]
    if not against:
        return False
    agreeing = [each for each in given if word in each.affirmed]
    if not agreeing and (_all_words(against) & opposites) - asked_for:
        return True
    said_of = (_all_words(against) & clause.words) - _all_words(agreeing)
    last = next(each for each in reversed(given) if word in each.affirmed or each is against[-1])
    # "The door was unlocked, so I locked it" agrees: its "it" is the door.
    return bool(said_of) and last.words != {word}


def _opposites(word: str) -> set[str]:
    opposites = set(_antonym_stems().get(word, ()))
    if len(word) >= 3:
        opposites.update(prefix + word for prefix in _NEGATING_PREFIXES)
        opposites.add(word.removesuffix("ful") + "less")
    opposites.update(
        word[len(each) :]
        for each in _NEGATING_PREFIXES
        if word.startswith(each) and len(word) >= len(each) + 4
    )
    if word.endswith("less"):
        opposites.add(word.removesuffix("less") + "ful")
    return opposites


@cache
def _antonym_stems() -> dict[str, set[str]]:
    stems: dict[str, set[str]] = {}
    for word, opposites in antonyms().items():
        stems.setdefault(stem(word), set()).update(map(stem, opposites))
    return stems


@lru_cache(maxsize=16)
def _clauses(reading: Reading) -> list[Clause]:
    return clauses(_with_number_marks(reading))


def _with_number_marks(reading: Reading) -> str:
    """Each number is one word there, the same for all its spellings."""
    pieces, end = [], 0
    for number in reading.numbers:
        value = number.form if number.value is None else str(float(number.value))
        pieces += [reading.lines[end : number.start], NUMBER_MARK + value.translate(_DIGITS_AS_LETTERS)]
        end = number.end
    return " ".join([*pieces, reading.lines[end:]])


def _all_words(some: list[Clause]) -> set[str]:
    return {word for clause in some for word in clause.words}
