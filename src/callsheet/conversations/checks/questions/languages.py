"""The common ways to ask and to offer more help in languages other than English, and the table of all."""

from callsheet.conversations.checks.questions.english import ENGLISH
from callsheet.conversations.checks.questions.grammar import (
    CLAUSE_END,
    CLAUSE_START,
    Grammar,
    Phrases,
    run_of,
)

_GERMAN = Grammar(
    request=Phrases(
        r"\b(?:nennen|sagen|geben|teilen|verraten|schicken) sie (?:mir|uns)\b",
        r"\b(?:nenn|nenne|sag|sage|gib|teil|teile|verrat|verrate|schick) (?:mir|uns)\b",
        r"\b(?:ich (?:brauche|benötige)|(?:brauche|benötige|bräuchte) ich) (?:\w{1,10} ){0,2}(?:ihre|deine)",
        rf"{CLAUSE_START}(?:möchten sie|möchtest du|soll ich|(?:kann|darf) ich (?:ihnen|dir|sonst|noch))\b",
    ),
    instruction=Phrases(
        r"\bbitte (?:bestätige|wähle|nenne|wiederhole|buchstabiere)n?\b",
        r"\b(?:bestätige|wähle|wiederhole|buchstabiere)(?:n sie)? bitte\b",
        r"\b(?:bitte (?:geben sie|gib)|(?:geben sie|gib) bitte) .{1,60} (?:an|ein)\b",
    ),
    no_request=Phrases(r"\b(?:wenn|falls|einen (?:moment|augenblick))\b"),
    question_word=Phrases(r"^(?:und |aber )?(?:welche[mnrs]?|wann|wohin|wie viele?)\b"),
    general=run_of("""
        kann darf soll können kannst könnte gibt ist wäre war wars haben hast brauchen brauchst benötigen
        benötigst möchten möchtest wünschen ich wir sie du ihnen dir dich es s das sonst noch etwas was
        irgendetwas anderes anderem weitere weiteres weiter weiteren alles dann heute jetzt und für bei mit
        wie womit wobei dem tun sein helfen weiterhelfen behilflich hilfe unterstützung frage fragen anliegen
        wunsch wünsche wissen ein eine einen
    """),
    more=Phrases(r"\b(?:sonst|noch|weitere[ns]?|andere[ms]|das (?:dann )?alles|war'?s das)\b(?! eine?n?$)"),
    help=Phrases(r"helfen|behilflich|hilfe|fragen|\btun\b"),
    alternative=Phrases(r"\boder\b"),
    sign_off=Phrases(r"\b(?:wenn|falls) (?:sie|du) (?:sonst )?(?:noch|weitere) (?:etwas|was|fragen|hilfe)\b"),
    open_offer=Phrases(
        r"\b(?:kann|darf) ich (?:ihnen|dir|für sie|für dich) (?:heute |jetzt )?(?:helfen|tun)$"
    ),
    greeting=Phrases(r"\b(?:hallo|guten (?:tag|morgen|abend)|willkommen|servus|moin|natürlich|gerne?$)"),
    outcome=Phrases(r"\b(?:erledigt|fertig|wurden?|ich habe|ist jetzt|storniert|gebucht)\b"),
    set_up=Phrases(
        rf"{CLAUSE_START}(?:was ist .{{1,30}} und |wie nennt man|warum (?:können|kann|haben) (?!sie|ich))"
    ),
)

_FRENCH = Grammar(
    request=Phrases(
        r"\b(?:donnez|donne|dites|dis|indiquez|indique|communiquez|envoyez)-(?:moi|nous)\b",
        r"\b(?:j'ai|j'aurais?) besoin de (?:votre|vos|ton|ta|tes|savoir|connaître)\b"
        r"|\bil me faut (?:votre|ton)",
        rf"{CLAUSE_START}(?:est-ce que|(?:pouvez|pourriez|voulez|souhaitez)-vous|(?:peux|veux)-tu|puis-je)\b",
    ),
    instruction=Phrases(
        r"\b(?:veuillez|merci de) (?:bien vouloir )?(?:me |m'|nous )?"
        r"(?:confirmer|préciser|indiquer|donner|fournir|choisir|saisir|dire|répéter|communiquer)",
        r"\bmerci d'indiquer\b",
    ),
    no_request=Phrases(r"\b(?:si (?:vous|tu|besoin)|un (?:instant|moment))\b"),
    question_word=Phrases(r"^(?:et |mais )?(?:quel(?:le)?s?|combien)\b"),
    general=run_of("""
        puis peux je vous tu te t toi y a il est ce c que qu quoi en avez as besoin de d désirez souhaitez
        voulez veux faut autre autres chose quelque une un aider faire pour avec sur aide question questions
        demande sera tout ça cela comment encore plus aujourd hui et être utile laquelle lequel puisse savoir
    """),
    more=Phrases(
        r"\b(?:autre chose|d'autre$|d'autre |autres? (?:question|demande)|encore|de plus|(?:est|sera) tout)"
    ),
    help=Phrases(r"\b(?:aider?|utile|questions|faire pour)\b"),
    alternative=Phrases(r"\bou\b"),
    sign_off=Phrases(r"\bn'hésite[sz]? pas\b|\bsi (?:vous avez|tu as) (?:besoin|d'autres)"),
    open_offer=Phrases(
        r"\b(?:puis|peux)-je (?:vous aider|t'aider|faire pour (?:vous|toi))(?: aujourd'hui)?$"
    ),
    greeting=Phrases(r"\b(?:bonjour|bonsoir|salut|bienvenue|bien sûr)\b"),
    outcome=Phrases(r"\b(?:c'est fait|voilà|a été|ont été|j'ai \w{1,15}é|annulée?|réservée?)\b"),
)

_SPANISH = Grammar(
    request=Phrases(
        r"\b(?:dime|dame|deme),? (?:tus?|sus?|el|la|los|las|una?|qué|cuál|cuándo|cuánt[oa]s?|dónde"
        r"|por favor)\b",
        r"\b(?:dígame|indíqueme|indícame|confírmeme|confírmame|facilíteme|proporcióname)\b",
        r"\bnecesit(?:o|aré|aría|amos) (?:su|sus|tu|tus|saber|que me)\b",
    ),
    instruction=Phrases(
        r"\bpor favor,? (?:confirm|indi[cq]u?|proporcion|especifi[cq]u?|elig|elij|seleccion|repit"
        r"|ingres)[ae]\b",
        r"\b(?:confirm|indi[cq]u?|proporcion|especifi[cq]u?|elig|elij|seleccion"
        r"|repit)[ae]\b.{0,80}\bpor favor$",
    ),
    no_request=Phrases(r"\b(?:si (?:necesita|tiene|quiere|desea|hay)s?|un (?:momento|segundo))\b"),
    question_word=Phrases(r"^(?:y |pero )?(?:cuál|cuándo|cuánt[oa]s?|dónde)\b"),
    general=run_of("""
        hay algo alguna algún otra otro otras cosa más mas en con lo la el que qué cómo le te les puedo pueda
        podemos ayudar ayudarle ayudarte ayudarlo ayudarla ayuda hacer por para usted ti necesita necesitas
        necesite necesites desea deseas quiere quieres tiene tienes pregunta preguntas duda dudas consulta
        eso es sería será todo hoy ahora y se ofrece saber gustaría
    """),
    more=Phrases(
        r"\b(?:(?:algo|qué|cosa|pregunta|duda) m[áa]s|más (?:ayuda|preguntas)|otras? \w|(?:es|ser\w+) todo)"
    ),
    help=Phrases(r"\b(?:ayud|pregunta|duda|hacer por)"),
    alternative=Phrases(r"\bo\b"),
    sign_off=Phrases(r"\bno dudes? en\b|\bsi (?:necesitas?|tienes?) (?:algo|más|alguna|otra)\b"),
    open_offer=Phrases(r"\bpuedo (?:ayudar(?:le|te|lo|la)?|hacer por (?:usted|ti))(?: hoy| ahora)?$"),
    greeting=Phrases(r"\b(?:hola|buen[oa]s (?:días|tardes|noches)|bienvenid[oa]|claro|por llamar)\b"),
    outcome=Phrases(r"\b(?:listo|hecho|(?:he|ha|ha sido|está) \w{1,15}[ai]d[oa])\b"),
)

_ITALIAN = Grammar(
    request=Phrases(
        r"\b(?:dimmi|dammi|ditemi|indicami|forniscimi|confermami"
        r"|mi (?:dica|dia|indichi|fornisca|confermi))\b",
        r"\b(?:ho bisogno (?:del|della|di)|mi serve (?:il|la)) (?:su[oa]|tu[oa]|sapere)\b",
    ),
    instruction=Phrases(
        r"\bper (?:favore|cortesia),? "
        r"(?:conferm[ai]|indica|indichi|fornisc[ai]|specifica|scegli|scelga|ripet[ai])\b",
        r"\bprego di (?:confermar|indicar|fornir|specificar|scegliere|ripetere)",
    ),
    no_request=Phrases(r"\b(?:se (?:ha|hai|ti|le|vuoi|vuole|serve)|un (?:momento|attimo|secondo))\b"),
    question_word=Phrases(r"^(?:e |ma )?(?:qual[ei]?|quant[ieoa])\b"),
    general=run_of("""
        c è e qualcos qualcosa altro altra altre cos cosa che in con cui di d per come posso possa aiutarla
        aiutarti aiutare aiuto fare lei te le ti serve desidera desideri vuole vuoi ha hai bisogno domanda
        domande tutto questo oggi ora ancora esserle esserti essere utile sapere qualche
    """),
    more=Phrases(r"\b(?:altro|altr[ae] (?:cosa|domand[ae])|ancora|è tutto)\b"),
    help=Phrases(r"\b(?:aiut|utile|domande|fare per)"),
    alternative=Phrases(r"\b(?:o|oppure)\b"),
    sign_off=Phrases(r"\bnon esit(?:are|i) a\b|\bse (?:hai?|ti|le) (?:bisogno|serve|altre)\b"),
    open_offer=Phrases(r"\bposso (?:aiutar(?:la|ti|e)|fare per (?:lei|te))(?: oggi| ora)?$"),
    greeting=Phrases(r"\b(?:ciao|salve|buongiorno|buonasera|benvenut[oa]|certo)\b"),
    outcome=Phrases(r"\b(?:fatto|è stat[oa]|ho \w{1,15}[aiu]to)\b"),
)

_PORTUGUESE = Grammar(
    request=Phrases(
        r"\b(?:(?:diga|diz|informe|dê|envie|indique)-(?:me|nos)|me (?:diga|informe|dê|passe|envie))\b",
        r"\bpreciso (?:d[oa] (?:seu|sua|teu|tua)|(?:de )?saber|que (?:você )?me)\b",
    ),
    instruction=Phrases(
        r"\bpor favor,? (?:confirme|informe|indique|forneça|especifique|escolha|selecione|repita|digite)\b",
        r"\b(?:confirme|informe|indique|forneça|especifique|escolha|repita|digite)\b.{0,80}\bpor favor$",
    ),
    no_request=Phrases(r"\b(?:se (?:você )?(?:precisar|tiver|quiser)|um (?:momento|instante|segundo))\b"),
    question_word=Phrases(r"^(?:e |mas )?(?:qual|quais|quant[oa]s?)\b"),
    general=run_of("""
        há tem existe mais alguma algum algo coisa outra em com o a que como eu posso possa ajudar ajudá lo la
        lhe te ajuda fazer por para você si precisa precisas de deseja quer gostaria pergunta perguntas dúvida
        dúvidas é isso só tudo seria hoje agora e ser útil saber
    """),
    more=Phrases(
        r"\b(?:mais (?:algum|algo|ajuda)|(?:algo|que|coisa) mais|outra \w|só isso|(?:é|seria) tudo)"
    ),
    help=Phrases(r"\b(?:ajud|útil|dúvida|pergunta|fazer por)"),
    alternative=Phrases(r"\bou\b"),
    sign_off=Phrases(
        r"\bnão hesite em\b|\bse (?:você )?(?:precisar|tiver) (?:de )?(?:mais|algo|alguma|outra)\b"
    ),
    open_offer=Phrases(
        r"\bposso (?:te |lhe )?(?:ajudar(?: você)?|ajudá-l[oa]|fazer por (?:você|si))(?: hoje)?$"
    ),
    greeting=Phrases(r"\b(?:olá|oi|bom dia|boa (?:tarde|noite)|bem-vind[oa]|claro)\b"),
    outcome=Phrases(r"\b(?:pronto|feito|foi \w{1,15}[ai]d[oa]|\w{3,15}ei)\b"),
)

_DUTCH = Grammar(
    request=Phrases(
        r"\b(?:geef|geeft u|vertel|vertelt u|zeg|stuur) (?:me|mij|ons)\b",
        r"\blaat (?:me|mij|ons) (?:even )?weten (?:welke?|wanneer|hoe laat|hoeveel|waar|wat)\b",
        r"\b(?:ik heb|heb ik) (?:\w{1,10} ){0,2}(?:uw|je|jouw) .{1,40} nodig\b",
        rf"{CLAUSE_START}(?:wilt u|zal ik|kan ik (?:u|je|nog|verder))\b",
    ),
    instruction=Phrases(
        r"\b(?:bevestig|kies|geef|noem|herhaal|voer)\b.{0,60}\b(?:alstublieft|alsjeblieft|a\.u\.b)",
        r"\b(?:graag|gelieve) .{0,60}\b(?:bevestigen|opgeven|doorgeven|op te geven)\b",
    ),
    no_request=Phrases(r"\b(?:als (?:u|je|er)|mocht|een (?:moment|ogenblik))"),
    question_word=Phrases(r"^(?:en |maar )?(?:welke?|hoeveel|hoe laat)\b"),
    general=run_of("""
        kan mag ik u je jou is er was dat het alles nog iets ergens anders verder andere meer mee met waarmee
        waar wat hoe helpen hulp voor doen betekenen van dienst zijn heeft hebt heb wilt wil nodig vraag
        vragen vandaag nu en weten
    """),
    more=Phrases(r"\b(?:nog|anders|verder|andere vra\w{1,4}|dat (?:alles|het))\b"),
    help=Phrases(r"\b(?:helpen|hulp|vragen|dienst|doen|betekenen)\b"),
    alternative=Phrases(r"\bof\b"),
    sign_off=Phrases(r"\b(?:als|mocht) (?:u|je) (?:verder )?(?:nog|meer) (?:iets|vragen|hulp)\b"),
    open_offer=Phrases(r"\bkan ik (?:u|je|voor (?:u|je|jou)) (?:vandaag |nu )?(?:helpen|doen|betekenen)$"),
    greeting=Phrases(r"\b(?:hallo|hoi|goede(?:morgen|middag|navond|ndag)|welkom|natuurlijk)\b"),
    outcome=Phrases(r"\b(?:klaar|gedaan|gelukt|geregeld|ge\w{2,15}(?:eerd|kt))\b"),
)

_JAPANESE = Grammar(
    request=Phrases(
        rf"(?:です|ます|ません|ました|でした|でしょう|ましょう)か{CLAUSE_END}",
        r"(?:教えて|おしえて|お知らせ|お聞かせ|お教え|おっしゃって)(?:ください|下さい)",
        r"(?:名前|番号|住所|日時|確認)を?お願い(?:します|いたします)",
    ),
    instruction=Phrases(
        r"(?:お選び|選んで|(?:入力|指定|選択)(?:して)?|(?:内容|以下)をご確認)(?:ください|下さい)"
    ),
    no_request=Phrases(r"あれば|ありましたら|ございましたら|場合は|いつでも|^そうですか$"),
    general=run_of(
        """
        他 ほか その他 そのほか 何 なに か に も は が を で の と ご お 私 手伝い 役に立てる できる こと 用
        用件 質問 不明 な 点 要望 必要 もの あり ある
        ござい ます ません です でしょう し いたし 以上 よろしい まだ 本日
        """,
        spaced=False,
    ),
    more=Phrases(r"他|ほか|^以上で(?:よろしい|す)"),
    help=Phrases(r"手伝い|役に立|質問|不明|用件"),
    alternative=Phrases(r"それとも|または"),
    sign_off=Phrases(r"(?:他に|ほかに|何か|ご不明).{0,30}(?:あれば|ありましたら|ございましたら)"),
    open_offer=Phrases(r"(?:どのよう[にな]|何か?を?)(?:お手伝い|ご用).{0,20}か$"),
    greeting=Phrases(r"こんにちは|こんばんは|おはよう|いらっしゃいませ|ようこそ|お電話ありがとう|^はい$"),
    outcome=Phrases(r"(?<!かしこまり)(?<!承知し)(?<!承知いたし)(?<!ござい)ました|完了"),
)

_CHINESE = Grammar(
    request=Phrases(
        rf"[吗嗎]{CLAUSE_END}",
        r"[请請][问問]|(?:[请請]|麻[烦煩])[您你]?(?:先|再)?(?:告[诉訴]我|告知|[给給]我(?!一[点點]))",
        r"我[还還]?需要(?:知道|[您你](?:的|提供|确认|確認))",
    ),
    instruction=Phrases(
        r"(?:[请請]|麻[烦煩])[您你]?(?:先|再)?(?:提供|确认|確認|选择|選擇|输入|輸入|[说說]|指定)"
    ),
    no_request=Phrases(r"如果|如有|如需|若有|[随隨][时時]"),
    general=run_of(
        """
        请问 請問 您 你 我 还 還 有 没有 沒有 是否 什么 什麼 其他 其它 别的 別的 需要 要 可以
        能 帮 幫 助 忙 协助 協助 为 為 做 到 的 地方 事 事情 问题 問題 吗 嗎 呢 了
        就 这些 這些 服务 服務 效劳
        """,
        spaced=False,
    ),
    more=Phrases(r"[还還](?:有|需要|能|可以)|其[他它]|[别別]的|就[这這]些"),
    help=Phrases(r"[帮幫]|[协協]助|问题|問題|效劳"),
    alternative=Phrases(r"[还還]是|或者"),
    sign_off=Phrases(r"(?:如果|如|若)[您你]?[还還]?(?:有|需).{0,30}(?:告[诉訴]|[随隨][时時]|联系|聯繫)"),
    open_offer=Phrases(
        r"(?:可以|能|需要)(?:[帮幫]助?到?[您你]?|[为為][您你](?:做|效劳))(?:什[么麼])?的?[吗嗎呢]?$"
    ),
    greeting=Phrases(r"[您你]好|欢迎|歡迎|早上好|晚上好|当然|當然"),
    outcome=Phrases(r"已|好了|完成|成功"),
)

GRAMMARS = {
    "en": ENGLISH,
    "de": _GERMAN,
    "fr": _FRENCH,
    "es": _SPANISH,
    "it": _ITALIAN,
    "pt": _PORTUGUESE,
    "nl": _DUTCH,
    "ja": _JAPANESE,
    "zh": _CHINESE,
}
