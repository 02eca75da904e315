"""What the default user must know of a language, to read a question and to answer in kind."""

import re
from dataclasses import dataclass

from callsheet.conversations.checks.questions.grammar import CLAUSE_START, Phrases

_NONE = Phrases()


@dataclass(frozen=True, slots=True, kw_only=True)
class Phrasebook:
    """The patterns read `Sentence.words`. With the defaults, a user says nothing but its facts."""

    code: str = ""
    yes: str = ""
    no: str = ""
    no_thanks: str = ""
    plain: frozenset[str] = frozenset()  # Words that name no topic.
    wants_value: Phrases = _NONE  # A yes or a no would not answer it.
    wants_yes: Phrases = _NONE
    extra: Phrases = _NONE  # "Shall I also ...?"
    either: Phrases = _NONE  # Offers a choice.
    pardon: Phrases = _NONE  # Asks for the last line again.

    def fact(self, name: str, value: str, *, is_mine: bool = False) -> str:
        name, stop = name.replace("_", " "), "" if value.endswith((".", "!", "?", "。")) else "."
        if value.lower() in ("true", "false", "yes", "no") and self.yes:
            value, stop = (self.yes if value.lower() in ("true", "yes") else self.no).lower(), ""
        elif self.code == "en" and not re.fullmatch(r"(?!number ).*[^su]s", name):
            return f"{'My' if is_mine else 'The'} {name} is {value}{stop}"
        return f"{name[:1].upper()}{name[1:]}: {value}{stop}"


_PLAIN_ENGLISH = """
    a an the this that these those it its i me my we us our you your s d ll m re ve t am is are was were
    be been do does did have has had can could may might shall should will would please kindly what which
    where when who whom how of for to in on at by with from as about and or but so if then now just also
    too again still more once first any some there here tell give provide share send enter say state spell
    repeat confirm verify get know let need want like ask ok okay sure yes no well great thanks thank
    sorry hi hello
"""
_ENGLISH = Phrasebook(
    code="en",
    yes="Yes.",
    no="No.",
    no_thanks="No, thank you.",
    plain=frozenset(_PLAIN_ENGLISH.split()),
    wants_value=Phrases(
        rf"{CLAUSE_START}(?:(?:and|but|so|ok|okay) )?(?:(?:for|from|to|at|in|on|by|with|until|under) )?"
        r"(?:what|which|where|when|who|whom|whose|why|how(?! about| does th))\b",
        r"\b(?:tell|give|provide|share|specify|enter|spell|state|describe)\b(?! you\b)",
        r"\b(?:let me know|(?:i|we) (?:have|get|know|ask|need)|(?:confirm|verify|send me) (?:your|the))\b",
        r"\b(?:do you (?:have|know|remember)|is there an?y?|any (?:prefer|particular|specific))",
    ),
    wants_yes=Phrases(
        rf"{CLAUSE_START}(?:(?:and|but|so|ok|okay) )?(?:shall|should|can|may|do|did|does|is|are|was|would"
        r"|will|want me|you(?:'d)? (?:would|want|like|wish|need|are)|how (?:about|does th))\b",
        r"\b(?:confirm\w*|correct|right|proceed|go ahead|make sure|yes or no)\b|, (?:ok|okay|yes)$",
    ),
    extra=Phrases(
        r"\b(?:also|as well|in addition|additionally|interested in|while (?:i'm|you're|we're))\b|\btoo$"
    ),
    either=Phrases(r"\bor (?!no\b|not\b)"),
    pardon=Phrases(
        r"\b(?:repeat (?:that|it)|say (?:that|it) again|come again)(?:,? please)?$|^(?:pardon|sorry)$"
    ),
)


def _book(code: str, answers: str, plain: str, wants_value: str, wants_yes: str, extra: str) -> Phrasebook:
    yes, no, no_thanks = answers.split("|")
    edge = "" if code in ("ja", "zh") else r"\b"
    value, agree, more = (Phrases(f"{edge}(?:{each}){edge}") for each in (wants_value, wants_yes, extra))
    return Phrasebook(
        code=code,
        yes=yes,
        no=no,
        no_thanks=no_thanks,
        plain=frozenset(plain.split()),
        wants_value=value,
        wants_yes=agree,
        extra=more,
    )


_OTHERS = (
    _book(
        "de",
        "Ja.|Nein.|Nein, danke.",
        "wie was ist lautet ihre ihr ihren deine dein der die das den bitte nennen sie mir ich und welche",
        r"wie|was|wann|wo|wohin|woher|wer|welche\w?|nennen|geben sie",
        "soll ich|darf ich|richtig|korrekt|stimmt|möchten sie|möchtest du|bestätigen",
        "auch|außerdem|zusätzlich",
    ),
    _book(
        "fr",
        "Oui.|Non.|Non, merci.",
        "quel quelle est votre ton ta le la les l de d du un une et je vous me donner pouvez s il plait",
        r"quel\w{0,3}|quand|où|qui|combien|comment|donner|indiquer",
        "dois-je|voulez-vous|souhaitez-vous|correct|exact|bien|confirmez",
        "aussi|également",
    ),
    _book(
        "es",
        "Sí.|No.|No, gracias.",
        "cual que es su tu el la los de del un una y me puede dar por favor",
        r"cuál|qué|cuándo|dónde|quién|cuánt\w{1,2}|cómo|dar|decir|indique",
        "quiere|quieres|desea|correcto|verdad|confirma",
        "también|además",
    ),
    _book(
        "it",
        "Sì.|No.|No, grazie.",
        "qual quale e il la lo l suo sua tuo tua di del d un una mi puo dare per favore",
        r"qual[ei]?|quando|dove|chi|quant\w|come|dirmi|darmi",
        "vuole|vuoi|desidera|corretto|giusto|conferma|procedo",
        "anche|inoltre",
    ),
    _book(
        "pt",
        "Sim.|Não.|Não, agradeço.",
        "qual e o a seu sua de do da um uma me pode informar por favor",
        r"qual|quais|quando|onde|quem|quant\w{1,2}|como|informar|informe",
        "quer|deseja|gostaria|correto|certo|confirma",
        "também",
    ),
    _book(
        "nl",
        "Ja.|Nee.|Nee, bedankt.",
        "wat welk welke is uw je jouw de het een van en ik u mij geven kunt alstublieft",
        "wat|welke?|wanneer|waar|wie|hoe|hoeveel|geven",
        "zal ik|wilt u|wil je|klopt|correct|juist",
        "ook|daarnaast",
    ),
    _book(
        "ja",
        "はい。|いいえ。|いいえ、結構です。",
        "",
        "何|いつ|どこ|どちら|どの|教えて",
        "よろしい|ましょうか|間違い",
        "併せて|ついでに",
    ),
    _book(
        "zh", "是的。|不是。|不用了，谢谢。", "", "什么|什麼|哪|几|多少|提供|告诉", "[吗嗎]|是否", "也|顺便"
    ),
)
_BY_CODE = {each.code: each for each in (_ENGLISH, *_OTHERS)}


def phrasebook_for(language: str | None) -> Phrasebook:
    """English by default, as for the matchers."""
    code = re.split("[-_]", (language or "en").lower())[0]
    return _BY_CODE.get(code) or Phrasebook(code=code)
