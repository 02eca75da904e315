"""Splits a reply into sentences, and hides what is not the assistant's own speech, such as quotations."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from callsheet.conversations.matchers.markup import split_markup

# These stay text, so `re` compiles them when they are first used. Each repeat is bounded, possessive or
# ends at its own opener, which keeps the time linear.
_MARKS = "?？؟፧⁇⁈⁉‽⸮﹖꘏꛷᥅⳺⳻\u037e"
# Greek writes its question mark as a semicolon, so that counts only after a Greek letter.
_GREEK_MARK = "(?<=[\u0386-\u03ce]);"
_QUESTION_MARK = f"[{_MARKS}¿՞❓❔]|{_GREEK_MARK}"

_CODE_BLOCK = (
    r"(?ms)^[ \t>]*+(`{3,}+|~{3,}+)[^`\n]*+\n.*?(?:^[ \t>]*+(?:```|~~~)|\Z)"
    r"|<pre\b.*?(?:</pre>|\Z)|<\?xml[^<>]*+>"
)
_INLINE_CODE = r"(?<!`)`{1,3}+([^`\n]++)`{1,3}+|<code>([^<]++)</code>"
# A heading that does not address the user names the text under it.
_HEADING = r"(?mi)^ {0,3}#{1,6} (?![^\n]*\b(?:you|your|I)\b)[^\n]*+(?=\s++\S)"
# Emphasis inside a sentence sets off a title or a label: "Click **Forgot password?** and sign in."
_LABEL = r"(?<=\w )\*{1,2}+([A-Z][^*?\n]{1,80}+\?[^*\n]{0,80}+)\*{1,2}+(?= [a-z])"
_BLOCK_QUOTE = r"(?m)^ {0,3}>[ >]*+([^\n]*+)"
_LIST_ITEM = r"(?m)^[ \t]*+(?:[-*+•]|\d{1,2}[.)]) ++([^\n]++)"
# A list of questions that the user might ask.
_EXAMPLES = (
    r"(?i)\b(?:questions to ask(?! you)|you (?:can|could|might) (?:also )?(?:ask|say)"
    r"|try (?:asking|saying))\b"
    r"[^\n:]{0,80}+:\**+(?:\s++(?:[-*+•]|\d{1,2}[.)]) [^\n]*+)++"
)
_STEP = r"(?m)^[ \t]*+\d{1,2}[.)] ++([^\n]++)"

_ADDRESS = (
    r"https?://[^\s。、，！？]*[^\s。、，！？?.,!)]"
    r"|/[\w.-]*+\?(?=[a-z])|\?(?=[\w%-]{1,40}=)|\(\?\)"
)
_QUOTATION = "|".join(
    (
        r'(?<![\d"])"[^"\n]{1,300}+"',
        r"[“„][^“”„\n]{1,300}+[”“]",
        r"«[^«»\n]{1,300}+»|»[^\s«»][^«»\n]{0,300}+«",
        r"[「『《][^「」『』《》\n]{1,300}+[」』》]",
        r"(?<![\w'’])['‘](?=\w)(?:[^'‘’\n]|(?<=\w)['’](?=\w)){1,300}+['’](?!\w)",
    )
)
_REPORTED = (
    r"(?i:\b(?:you(?:['’]ve| have| just| had)? asked(?: me)?|your question(?: was| is)?)[:,] )"
    r"(?!(?i:but|so|and)\b)[^.!?\n]{1,200}+\?(?=\s++\w)"
)
_TITLE_REST = r"(?: (?:[A-Z][\w'’]{0,20}+,?|a|an|the|of|in|on|to|for|and|at)){1,9}\?"
_TITLE = (
    r"(?:(?<=\b[a-z]{2} )|(?<=[a-z]{3} ))"
    rf"(?:Who|What|Where|When|Why|How|Are|Is|Isn|Do|Does|Can|Shall)(?:['’]\w)?{_TITLE_REST}"
    rf"|\b[A-Z][\w'’]{{0,20}}+{_TITLE_REST}(?=[,.]| \(\d| (?:by|from|is|was|starts)\b)"
)

_TITLE_OF_PERSON = r"(?<!\b[A-Z])(?<!\b(?:Dr|Mr|Ms|St|Mt|Sr|Jr|vs))(?<!\b(?:Mrs|Sra|Mme|e\.g|i\.e))"
_SENTENCE_END = "|".join(
    (
        rf"[{_MARKS}!！。।][{_MARKS}!！。\"'”’)]*+",
        _GREEK_MARK,
        rf"{_TITLE_OF_PERSON}(?<!\b[ap]\.m)\.[\"'”’)]?(?=\s)",
        r"(?<=\b[ap]\.m)\.(?= [A-Z])",
        r"(?<=[a-z]{2})\.(?=[A-Z][a-z])",
        r"(?<![a-z,])\n|\n(?![a-z])",
    )
)
_CLAUSE_END = r"[,;:()—–…，；：。¿¡!！?？*•|]|(?<![にか])、|\.(?!\w)|(?<!\S)-(?!\S)"
_HIDDEN = "\ufffc"


@dataclass(frozen=True, slots=True, kw_only=True)
class Sentence:
    """One sentence of a reply."""

    text: str  # As written, without markup.
    words: str  # For patterns: in lower case, with ", " between clauses and "_" for what is hidden.
    has_question_mark: bool
    is_step: bool  # It opens an item of a numbered list.


def sentences_of(reply: str) -> list[Sentence]:
    """The sentences of `reply` that hold words. A reply that is only a question mark is one sentence."""
    prose = _prose(reply.replace("\r\n", "\n"))
    steps = {_words(step.replace("*", "")).partition(",")[0] for step in re.findall(_STEP, prose)}
    # A blank line keeps each list item apart once its bullet has gone.
    text = split_markup(re.sub(_LIST_ITEM, r"\n\g<0>", prose)).words.strip()
    # Some assistants put their whole reply in quotes.
    if re.fullmatch(_QUOTATION, text) and not reply.lstrip().startswith(("`", "<code>")):
        text = text[1:-1]
    sentences = []
    for written, spoken in _split(text, _own_speech(text)):
        words = _words(spoken)
        is_marked = bool(re.search(_QUESTION_MARK, spoken))
        if words or (is_marked and written == text):
            is_step = words.partition(",")[0] in steps
            sentences.append(
                Sentence(
                    text=" ".join(written.split()), words=words, has_question_mark=is_marked, is_step=is_step
                )
            )
    return sentences


def _prose(markdown: str) -> str:
    """Drops code blocks and headings, and puts quotation marks round what the markup quotes."""

    def quoted(found: re.Match[str]) -> str:
        inner = re.sub("[“”]", "", found[found.lastindex or 0])
        return f"“{inner}”" if inner else ""

    prose = re.sub(_HEADING, "", re.sub(_CODE_BLOCK, "", markdown))
    for pattern in (_INLINE_CODE, _LABEL, _BLOCK_QUOTE):
        prose = re.sub(pattern, quoted, prose)
    return re.sub(_EXAMPLES, lambda examples: re.sub(_LIST_ITEM, quoted, examples[0]), prose)


def _own_speech(text: str) -> str:
    """`text` at the same length, with each character of an address, a quotation or a title hidden."""

    def hide(found: re.Match[str]) -> str:
        ends_sentence = re.search(r"[.!?]\W?\Z", found[0][-2:]) and re.fullmatch(
            r"\s[A-Z]", text[found.end() : found.end() + 2]
        )
        return _HIDDEN * (len(found[0]) - 1) + ("." if ends_sentence else _HIDDEN)

    return re.sub(f"{_ADDRESS}|{_QUOTATION}|{_REPORTED}|{_TITLE}", hide, text)


def _split(text: str, speech: str) -> Iterator[tuple[str, str]]:
    start = 0
    for end in (*(found.end() for found in re.finditer(_SENTENCE_END, speech)), len(text)):
        yield text[start:end], speech[start:end]
        start = end


def _words(speech: str) -> str:
    plain = re.sub(f"{_HIDDEN}+", "_", unicodedata.normalize("NFC", speech)).lower().replace("’", "'")
    # An emoji often stands where a full stop would.
    plain = re.sub(r"[\u2190-\u2bff\ufe0f\u200d\U0001f000-\U0001faff]", ",", plain)
    clauses = (" ".join(clause.split()).strip("/<>~\"' ") for clause in re.split(_CLAUSE_END, plain))
    return ", ".join(clause for clause in clauses if re.search(r"\w", clause))
