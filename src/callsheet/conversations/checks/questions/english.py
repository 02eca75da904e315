"""How English asks, and how it offers more help."""

from callsheet.conversations.checks.questions.grammar import (
    CLAUSE_END,
    CLAUSE_START,
    Grammar,
    Phrases,
    run_of,
)

_FILLER = (
    "and|but|so|or|now|then|also|first|next|ok|okay|alright|sure|great|well|yes|sorry|just|again|go ahead and"
)
_START = rf"{CLAUSE_START}(?:(?:{_FILLER}) ){{0,3}}"
_SENTENCE_START = rf"^(?:(?:{_FILLER}|thanks|thank you|no problem|of course|hi|hello),? ){{0,3}}"
_PLEASE = r"\b(?:please|kindly),? (?:(?:do|just|also|first|now|once|again|\w{2,10}ly|\w{2,10} and) ){0,3}"
_COMMAND = rf"(?:{_START}|{_PLEASE}|\b(?:need|like|ask) you to |\byou (?:just )?(?:have|need) to (?=tell me))"

_MODAL = "can|could|would|will|shall|should|may|might"
_DO = "do|does|did"
_BE = "is|are|was|were"
_WH = "what|which|where|when|who|whom|whose|why|how"
_PREPOSITION = "for|from|to|at|in|on|by|with|until|under|around"
_NOUN = (
    r"(?!(?:i|you|we|they|it|he|she|an?|the|this|that|to|matters|counts|follows|\w{1,12}ed)\b)[\w'-]{1,20}"
)
_DETAILS = (
    "details?|information|info|name|number|address|date|time|code|id|email|city|location|destination|message"
)
_RIGHT = r"(?:all )?(?:correct|right|ok|okay|alright|accurate|fine|good)"
_PERSON = r"(?:i|we)"
_IN_NEED = (
    r"(?:if|should|whenever) (?:you (?:need|have|want|require)(?: any)?(?: more| other| further)?"
    r"(?: (?:help|assistance|questions|anything|something else)\b|$|,)|there(?:'s| is) anything\b)"
)
_CHECK = r"(?:(?:re)?confirm|verify|double[- ]?check)"

_QUESTIONS = (
    # The verb comes before its subject. "Should you need it" and "May you be happy" only look so.
    rf"{_START}(?:can|could|would|will|do|did|are|have|don't|won't|wouldn't) you \w",
    rf"{_START}(?:can|could|shall|may|do|did|am|have|should) {_PERSON} \w",
    rf"{_SENTENCE_START}(?:{_BE}|does|did|would|will|has) (?:that|this|it|there|these|your|everything) \w",
    rf"{_START}(?:is|does) (?:that|this|everything) (?:look |sound )?{_RIGHT}{CLAUSE_END}",
    rf"{_START}(?:(?:{_PREPOSITION}) )?(?:{_WH})(?: {_NOUN}){{0,4}} "
    rf"(?:{_MODAL}|{_DO}|are|were) (?:you|i|we)\b",
    rf"{_SENTENCE_START}(?:(?:{_PREPOSITION}) )?(?:{_WH})(?: {_NOUN}){{0,4}}"
    rf"(?:'s| (?:{_MODAL}|{_DO}|{_BE})) (?:your|the|it|they|this|that|there)\b(?! (?:is|means)\b)",
    rf"{_SENTENCE_START}(?:(?:{_PREPOSITION}) )?(?:which|how many|what (?=time|day|date|city|size|kind|type))"
    rf" ?{_NOUN}(?: {_NOUN})?$",
    rf"{_SENTENCE_START}(?:which|what) {_NOUN} (?:works?|suits?)(?: best| better)?(?: for)? you\b",
    rf"{_SENTENCE_START}(?:how|what) about \w",
    rf"{_START}anything (?:else|more)$",
)
_REQUESTS = (
    rf"{_COMMAND}(?:tell|give|send|show|read|remind) (?:me|us) "
    r"(?!(?:an?|one|just a|a few|\d+) (?:mo|sec|min|call|shout))",
    rf"{_COMMAND}let (?:me|us) (?:know|have) (?:your|the|an?|about|whether|{_WH})\b",
    rf"\blet (?:me|us) know if .{{0,60}}\b"
    rf"(?:(?:is|are|'s|looks?|sounds?) {_RIGHT}|works? for you|proceed|go ahead)",
    rf"{_COMMAND}(?:specify|clarify|rephrase|elaborate|(?:say|send|enter) (?:that|it) (?:again|over))\b",
    rf"{_PLEASE}.{{1,60}} and (?:send|tell|give) (?:me|us|it again)\b",
    rf"(?:{_START}|\b(?:that|this|it|order|account|help|proceed|continue) ){_PERSON}"
    rf"(?:'ll|'d| will| would| do)?"
    rf" (?:(?:just|still|also|first|only) )?(?:need|require) (?:your|to know|the following"
    rf"|to (?:confirm|verify|get|have|ask for) your"
    rf"|(?!to |(?:some |a little )?(?:more )?time)(?:[\w']{{1,15}} ){{0,5}}(?:{_DETAILS})\b)",
    r"\b(?:it would|it'd) (?:help|be (?:helpful|useful)) (?:to know|to have|if you)\b",
    rf"\b(?:all|what) {_PERSON} (?:still )?need (?:now |from you )?is\b",
    rf"\b{_PERSON}(?:(?:'d| would) like| want| need) to know\b",
    rf"\b(?:if|once) you (?:can |could )?(?:give|tell|send|share|provide)\b.{{1,80}}\b{_PERSON}"
    rf"(?:'ll| can| will)",
    rf"{_SENTENCE_START}(?:your(?: (?!{_BE}|has\b){_NOUN}){{1,6}}|(?:\w{{1,15}} ){{0,2}}(?:{_DETAILS}))"
    r",? please(?: sir| madam)?$",
    r"\b(?:reply|say|type|answer|press|text) (?:with )?(?:yes|y|_|\d) "
    r"(?:or no|to (?:confirm|proceed|continue))",
    rf"\b{_PERSON}(?:'ll| can| will) .{{1,60}} (?:if|once) you (?:give|tell|send) (?:me|us) (?:your|the)\b",
    r"\b(?:waiting for|awaiting) your (?:confirmation|approval)",
    rf"{_START}(?:need|(?:i|we) need) (?:your )?(?:final )?(?:confirmation|approval)\b",
)
_INSTRUCTIONS = (
    rf"{_COMMAND}(?:re)?confirm\b",
    rf"{_PLEASE}(?:provide|verify|state|spell|repeat|describe|indicate|choose|select|pick(?! \w* ?up)"
    rf"|enter|say"
    r"|share|upload|attach|send (?:it|them)|explain|mention|name|advise|approve|(?:reply|respond) with)\b",
    rf"{_PLEASE}(?:give|send|tell|type) (?:[\w']{{1,15}} ){{0,3}}"
    rf"(?:{_DETAILS}|dates|following|confirmation)\b",
    rf"{_COMMAND}(?:review|check|verify) (?:the following|these) (?:details|information)\b",
    rf"{_COMMAND}(?:make sure|check) (?:that )?(?:this|everything|the following|these).{{0,15}} {_RIGHT}\b",
    rf"{_START}(?:choose|pick|select) (?:one|between|from|which)\b",
    rf"{_SENTENCE_START}(?:provide|state|spell) your\b",
    rf"{_START}(?:share|provide|send) (?:the|your) .{{1,60}} and {_PERSON}(?:'ll| will| can)\b",
)

ENGLISH = Grammar(
    request=Phrases(*_QUESTIONS, *_REQUESTS),
    instruction=Phrases(*_INSTRUCTIONS),
    read_back=Phrases(
        rf"{_START}(?:(?:i'm|i am) (?:just )?)?(?:confirming|double[- ]checking that)\b(?!.{{0,80}} now$)",
        rf"{_START}(?:to|let me|i(?: just)? (?:want|need) to) (?:just )?{_CHECK}"
        rf"(?:,| (?:that )?you\b| the (?:details|following))",
        rf"\b(?:just to|let's|let us|i(?:'d| would) like to) {_CHECK}\b",
        rf"{_START}just checking,? (?:that )?you\b",
        r"\b(?:just to (?:make|be) sure|for confirmation),|\bwith your permission\b",
        r"\b(?:to|let me) (?:make sure|be sure|see if|check (?:if|that)) i(?:'ve)? (?:have|got|underst)",
        rf"{_START}you(?:'d like| would like| wish| want \d)",
        r"\b(?:so|ok|okay|then|clear|review),? you (?:want|need \d)",
    ),
    no_request=Phrases(
        # It waits on a condition, so nothing is asked now.
        rf"{_START}(?:if|in case|whenever|should you|next time|otherwise)\b"
        r"(?! (?:so|possible|not)\b| you (?:can|could|give|tell|send|share|provide|have (?:it|one|them))\b"
        r"| (?:that|this|everything|all|these)\b).{0,120}\b(?:me|us|please|need)\b",
        r"\b(?:me|us)(?: know)? (?:if|when|whenever) "
        r"(?:you(?: ever)? (?:need|want|have|change|run|get|arrive)"
        r"|you(?:'re| are)|there|any|some|i can|it)\b",
        r"\b(?:how (?:it|that|everything|things) (?:go|goes|went|works|turns)|what you think"
        r"|any ?time(?:$| you)|(?:next time|in (?:the )?future)$)",
        r"\b(?:if|whenever) you (?:ever )?(?:need|change your mind|have (?:any )?(?:\w{1,10} )?questions)\b",
        r"\b(?:(?:one|a) (?:moment|second)|please (?:wait|hold))\b",
        # The answer goes to someone else.
        r"\b(?:(?:at|to|with) (?:the|your) (?:\w{1,12} )?"
        r"(?:desk|counter|door|gate|driver|airline|bank|doctor|staff)"
        r"|at (?:check-?in|pick-?up|reception)|(?:on|upon) arrival|when (?:you arrive|prompted)"
        r"|by (?:click|tapp|follow)ing|(?:using|via|through) the link"
        r"|(?:in|on) (?:the|our) (?:app|website))$",
        r"\b(?:by (?:click|tapp|follow)ing|(?:using|via|through) the link)\b",
    ),
    question_word=Phrases(rf"^(?:(?:{_FILLER}) )?(?:what|how|which (?!is|was|are|were|means|will|has))"),
    general=run_of("""
        a an the any anything anyone something some thing things else other others another more anymore
        further additional extra different again still next all everything that which this it there here
        i me my we us our you u your sir madam
        is are am be been was will would can could shall should may might do does did have has s d ll m re
        get need needs needed needing require required requiring want wanted wish like care able happy
        help helping helped assist assistance assisting assisted aid service services support serve use useful
        offer provide question questions request requests concern concerns query queries task tasks
        information info details matter matters favor favour curious interested
        know ask find finding look looking search try check answer handle take discuss talk chat explore
        work done set
        what whats how whether if way ways for with to of in on up out about from at by into mind besides
        and but so then now right currently today tonight evening time moment before go let
        just really please perhaps maybe also ok okay alright well great sure yes
    """),
    more=Phrases(
        r"\belse\b",
        r"\b(?:any|some) ?thing (?:more|further|additional|different)\b",
        r"\b(?:more|further)(?:$| (?:for|with|in|about|today|right|now|i|you|can|could|do|is|may|might)\b)",
        r"\b(?:(?:any)?more|further|other|another|additional|extra|different) (?:help|assist|support|service"
        r"|question|request|concern|quer|task|thing|info|detail|matter|favou?r|use\b)",
        r"\b(?:that|this) (?:be )?(?:all|it|everything)\b",
        r"\b(?:help|assist)\w{0,4}(?: you)?(?: with| in)?(?: any| some)? (?:again|next|other|another)\b",
        r"\b(?:do|do for you|work on|what'?s|what is) next\b"
        r"|\bway .{0,10}\b(?:i|we) c\w{2,4} (?:help|assist|be of)",
        r"\bstill (?:help|assist|need (?:me|my|help|assistance))\b|\bneed me again\b|\bany questions?\b",
    ),
    help=Phrases(
        r"\b(?:help|assist|assistance|of service|questions|to know|to ask|for you)\b",
        r"\b(?:i|we) (?:can|could|may) do\b|\b(?:can|could|may) (?:i|we) do\b",
        r"\b(?:need (?:any|some)thing else|else (?:that )?you need) (?:for|about|from|today|before)\b",
    ),
    no_offer=Phrases(
        rf"^(?:(?:{_FILLER}) )?(?:to|if|(?:please )?provide|so that|so (?:i|we) can"
        rf"|(?:can|could) you(?! use))\b(?! there)",
        r"\b(?:i|we)(?:'ll|'d| will| still| just)? (?:need|should|have to) "
        r"(?:to know|know|more|some|an?|your)\b",
        r"\b(?:should (?:i|we)|(?:me|us) to) know\b|\byou (?:have|provide) .{0,20}\b(?:info|detail)"
        r"|\bhelp (?:me|us)\b",
        r"^(?:and )?another (?:question|thing)$",
    ),
    alternative=Phrases(r"\bor\b"),
    plain_offer=Phrases(
        r"\belse\b.{0,30}\b(?:(?:i|we) (?:\w{1,10} ){0,2}(?:help|assist)|do for you)\b",
        r"\b(?:help|assist|assistance)\b(?! me| us).{0,25}\b(?:(?:any|some)thing else|further|other way)$",
        r"^(?:is there )?(?:any|some)thing else (?:that )?(?:i|we) (?:can|could|may)\b",
    ),
    sign_off=Phrases(
        r"\b(?:let (?:me|us) know|tell me|just (?:ask|say)|feel free|hesitate|reach out|i'm here|i am here)\b"
        rf".{{0,40}}\b(?:{_IN_NEED}|(?:if|how) (?:else )?(?:i|we) can (?:help|assist)"
        rf"|with any (?:\w{{1,10}} )?questions)",
        rf"\b{_IN_NEED}.{{0,80}}\b(?:know|ask|here|reach out)\b",
        rf"{_START}(?:does|did) (?:that|this) "
        rf"(?:help|make sense|answer your question|clear (?:it|things) up)$",
        r"^(?:need (?:more )?help later|(?:still )?(?:have |got )?questions)$",
        r"^(?:would you like|do you want|want) to (?:make|do) another (?:transaction|purchase|[ie]nquiry)$",
        r"^isn't (?:that|it) (?:great|nice|neat|cool|co[sz]y|lovely|handy|easy|exciting|amazing|wonderful)$",
        r"^(?:was|is) (?:that|this) helpful$|\bhope (?:that|this) helps$",
    ),
    open_offer=Phrases(
        r"\b(?:how|what) (?:can|may|could|might) (?:i|we) (?:help|assist|be of \w{1,10}|do for)"
        r"(?: you)?(?: with)?(?: (?:today|now|right now|this \w{1,9}))?$",
        r"\b(?:can|may) i (?:help|assist)(?: you)?(?: today)?$",
    ),
    vague_offer=Phrases(
        r"\b(?:(?:can|may|shall) i (?:(?:help|assist)(?: you)? (?:with|in)|do) (?:any|some)thing(?: for you)?"
        r"|(?:any|some)thing (?:that )?(?:i can|i could|to) (?:help|assist|do for)(?: you)?(?: with)?"
        r"|(?:need|like|want) (?:any |some |my )?(?:help|assistance)(?: from me)?|need anything)"
        r"(?: today| now)?$",
    ),
    greeting=Phrases(
        r"\b(?:hi|hello|hey|howdy|greetings|good (?:morning|afternoon|evening|day)"
        r"|(?<!'re )(?<!are )(?<!your )welcome"
        r"|for (?:calling|contacting|reaching|asking|holding|waiting)|you've reached|my name|this is|speaking"
        r"|assistant|support|(?:i'm|i am) (?:here|listening|ready|doing|well|fine|good|great)"
        r"|to (?:hear|meet)"
        r"|of course|sure|certainly|absolutely|(?:happy|glad|love) to help)\b",
        r"^(?:yes|ok|okay)$|^i can (?!not)",
    ),
    outcome=Phrases(
        rf"{_START}(?:all )?(?:done|all set|cancell?ed|booked|confirmed|sent|saved|added|turned)\b",
        r"(?:\b(?:has|have)|'s|'ve) (?:now |already )?been (?:\w{2,15}ed|set|sent|made|paid)\b|\bsuccessful",
        r"\b(?:i|we)(?:'ve| have)? (?:just |now |already )?"
        r"(?!need|understood|missed)"
        r"(?:\w{2,15}ed|set|sent|made|put|paid|did|couldn't|could not|wasn't able)\b",
        r"(?:\b(?:is|are|was|were)|'s|'re) "
        r"(?:now \w|all set|(?:cancell?ed|booked|confirmed|complete|completed|done"
        r"|set|sent|placed|shipped|locked|unlocked|on its way)\b|(?:on|off)(?:$|,))",
    ),
    set_up=Phrases(
        rf"{_START}why (?:{_DO}|{_BE}|can't|couldn't|don't|doesn't|didn't|won't) "
        rf"(?!(?:you|your|i|we|that|it)\b)",
        rf"{_START}(?:what do you (?:call an?|get (?:when|if))|what did (?:the|one) .{{1,40}} say"
        r"|what(?:'s| is) an? .{1,30} favou?rite|how many .{1,40} does it take|how do(?:es)? an? "
        r"|did you (?:know|hear about)|ever wonder|guess what|(?:and )?you know what$"
        r"|(?:want to|wanna) (?:know|hear) (?:the (?:best part|good news)|a secret))",
        rf"{_START}(?:what does (?:this|that) mean|what's (?!your|the)\w{{1,12}} and)\b",
        r"^(?:looking (?:for|to)|thinking (?:of|about)|wondering|having trouble|not sure about|forgot your) "
        r"(?!.{0,80}\bor\b)",
        r"^(?:why|the (?:\w{1,10} )?(?:result|catch|reason|answer|part|news|secret|verdict))$",
    ),
)
