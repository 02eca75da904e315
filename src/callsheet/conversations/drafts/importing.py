"""Drafts a suite from files that hold conversations which already happened."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from callsheet.conversations.drafts.draft import AS_IT_WENT, Drafted, check_draft_path, draft_text
from callsheet.conversations.drafts.imported_suite import (
    lift_shared_keys,
    loadable,
    number_repeated_ids,
    remark_on_rivals,
    user_lines,
)
from callsheet.conversations.drafts.json_records import check_encoding
from callsheet.conversations.drafts.log_cases import draft_logged
from callsheet.conversations.drafts.log_secrets import register_secrets
from callsheet.conversations.drafts.logged import Logged
from callsheet.conversations.drafts.merging import Merged, Merger, open_merger
from callsheet.conversations.drafts.reader import Found, LeftOut
from callsheet.conversations.drafts.readers import READERS
from callsheet.conversations.drafts.scripting import Happened, script_case
from callsheet.conversations.matchers import fold
from callsheet.conversations.suites.foreign_files import recognise
from callsheet.model.errors import Location, NothingSelectedError, UsageError
from callsheet.model.transcript import Visibility
from callsheet.support.documents.fences import naming_a_fence
from callsheet.support.documents.source import MAX_SUITE_BYTES
from callsheet.support.files import MEGABYTE, anchored, write_text

DEFAULT_MAX_CASES = 1000

_EXPECTED = "what the script's tests expected, with Callsheet's nearest matchers"
_MOST_PLACES = 3
_MOST_REASONS = 20
_UNWRITABLE = "it holds half a character, or is nested too deeply"


class ImportRequest(Struct, frozen=True, kw_only=True):
    files: tuple[Path, ...]
    output: Path
    words: tuple[str, ...] = ()
    calls: Visibility | None = None  # For logs. By default, what suits the kind of log.
    max_cases: int = DEFAULT_MAX_CASES
    force: bool = False


class Gap(Struct):
    """The parts of the files that were left out for one reason."""

    is_fault: bool
    count: int = 0
    places: list[Location] = []  # The first few.


class Imported(Struct):
    cases: list[Drafted] = []  # With none, no file was written.
    gaps: dict[str, Gap] = {}
    merged: int = 0
    over_the_limit: int = 0
    calls: set[Visibility] = set()  # How the logged calls were drafted.
    lacks_tools: bool = False  # A case needs the tools, and its file did not list them.

    @property
    def is_from_tests(self) -> bool:
        return all(case.is_from_test for case in self.cases)

    def leave_out(self, part: LeftOut) -> None:
        has_room = part.reason in self.gaps or len(self.gaps) < _MOST_REASONS
        gap = self.gaps.setdefault(part.reason if has_room else "other reasons", Gap(is_fault=False))
        gap.count += 1
        gap.is_fault |= part.is_fault
        if len(gap.places) < _MOST_PLACES and part.where not in gap.places:
            gap.places.append(part.where)


class _Candidate(Struct, frozen=True):
    """A log's conversation is only drafted once it has been chosen, since that is the slow part."""

    content: Logged | Drafted
    where: Location
    suite: str | None = None  # The one that it was run from.


def import_conversations(request: ImportRequest) -> Imported:
    """Writes the draft, unless no conversation gives a case."""
    check_draft_path(request.output, request.files, force=request.force)
    imported = Imported()
    with open_merger() as merger:
        _gather(request, merger, imported)
        chosen, distinct = merger.commonest(request.max_cases), merger.count_distinct()
        imported.merged, imported.over_the_limit = merger.added - distinct, distinct - len(chosen)
    if not (chosen or imported.gaps):
        raise NothingSelectedError("there is no conversation to import")
    _draft(chosen, request, imported)
    if imported.cases:
        _write(imported, request, suite=chosen[0].item.suite)
    return imported


def _found_in(path: Path) -> Iterable[Found]:
    where = Location(str(path))
    with suppress(OSError):  # Reading it says what is wrong.
        if anchored(path).is_fifo():
            raise UsageError("a pipe cannot be imported", where=where, hint="save it to a file first")
    for reader in READERS:
        if (found := reader.read(path)) is not None:
            return found
    check_encoding(path)
    hint = f"give {', or '.join(each.name for each in READERS)}"
    if foreign := recognise(path):
        raise UsageError(f"this is {foreign.name}, which cannot be imported", where=where, hint=hint)
    with naming_a_fence(path):
        raise UsageError("this is no kind of file that can be imported", where=where, hint=hint)


def _candidates(files: Sequence[Path]) -> Iterator[_Candidate | LeftOut]:
    for path in files:
        for found in _found_in(path):
            if isinstance(found, Happened):
                yield _Candidate(script_case(found), Location(str(path)), found.case.suite)
            elif isinstance(found, LeftOut):
                yield found
            else:
                yield _Candidate(found, found.where if isinstance(found, Logged) else Location(str(path)))


def _gather(request: ImportRequest, merger: Merger, imported: Imported) -> None:
    ids, unmatched = _whole_ids(request), dict.fromkeys(request.words)
    for each in _candidates(request.files):
        if isinstance(each, LeftOut):
            imported.leave_out(each)
            continue
        words = [word for word in request.words if _is_named(each.content, word, is_id=word in ids)]
        for word in words:
            unmatched.pop(word, None)
        if words or not request.words:
            try:
                merger.add(each, _steps(each.content))
            except (UnicodeError, RecursionError):
                imported.leave_out(LeftOut(_UNWRITABLE, each.where))
    if unmatched:
        hint = "it is looked for in ids, descriptions and the user's lines, and in a log's tool names"
        raise NothingSelectedError(f'-k "{next(iter(unmatched))}" matches no case', hint=hint)


def _whole_ids(request: ImportRequest) -> set[str]:
    """The words of -k that are a case's id. Each of these names that case alone."""
    found = _candidates(request.files) if request.words else ()
    contents = (each.content for each in found if isinstance(each, _Candidate))
    return {
        name
        for each in contents
        if isinstance(each, Drafted) and (name := each.keys.get("id")) in request.words
    }


def _is_named(content: Logged | Drafted, word: str, *, is_id: bool) -> bool:
    if isinstance(content, Logged):
        names = (call.name for turn in content.turns for call in turn.calls)
        texts = [content.agent, *(turn.utterance for turn in content.turns), *names]
    elif is_id:
        return content.keys.get("id") == word
    else:
        texts = [content.keys.get("id"), content.keys.get("description"), *user_lines(content.keys)]
    return bool(wanted := fold(word)) and any(wanted in fold(each) for each in texts if each)


def _steps(content: Logged | Drafted) -> Iterable[object]:
    if isinstance(content, Logged):
        return content.steps()
    return [{**content.suite_keys, **content.keys, "id": None}]


def _draft(chosen: Sequence[Merged], request: ImportRequest, imported: Imported) -> None:
    for candidate, _ in chosen:
        if isinstance(candidate.content, Logged):
            with suppress(RecursionError, UnicodeError):  # It is left out below.
                register_secrets(candidate.content)
    for candidate, times in chosen:
        content = candidate.content
        try:
            if isinstance(content, Logged):
                calls = request.calls or content.calls
                if any(turn.calls for turn in content.turns):
                    imported.calls.add(calls)
                    imported.lacks_tools |= calls == "answered" and not content.tools
                content = draft_logged(content, calls)
            case = loadable(content, request.output)
        except UsageError as error:
            imported.leave_out(LeftOut(f"its case would not load: {error.message}", candidate.where))
        except (UnicodeError, RecursionError):
            imported.leave_out(LeftOut(_UNWRITABLE, candidate.where))
        else:
            case.remarks.extend([f"It happened {times:,} times."] if times > 1 else [])
            imported.cases.append(case)
            imported.lacks_tools |= case.is_from_test


def _write(imported: Imported, request: ImportRequest, *, suite: str | None) -> None:
    cases = imported.cases
    top = lift_shared_keys(cases)
    number_repeated_ids(cases)
    remark_on_rivals(cases)
    origin = f"Imported from {', '.join(path.name for path in request.files)}."
    if "execute" in top or "hooks" in top:
        origin += f" Keep it beside {suite}, where `execute` and `hooks` are looked for."
    holds = _EXPECTED if imported.is_from_tests else f"what the assistant did, {AS_IT_WENT}"
    text = draft_text(top, origin, cases, (), holds=holds)
    if len(text.encode()) > MAX_SUITE_BYTES:
        message = f"the draft would be over a suite's limit of {MAX_SUITE_BYTES // MEGABYTE} MB"
        raise UsageError(message, hint="draft fewer cases, with --max-cases or -k")
    write_text(request.output, text)
