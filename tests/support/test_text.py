import pytest

from callsheet.support.text import did_you_mean, is_misspelling, most_alike, nearest


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Refund", "refund"),
        ("PAY", "pay"),
        ("set-timer", "set_timer"),
        ("set timer", "set_timer"),
        ("settimer", "set_timer"),
        ("setTimer", "set_timer"),
        ("GetHTTPStatus", "get_http_status"),
        ("light1", "light_1"),
        ("functions.refund", "refund"),
        ("mcp__shop__refund", "refund"),
        ("mcp__shop__refund", "shop__refund"),
        ("shop/refund", "Refund"),
        ("shop:pay", "pay"),
        ("functions.refund", "refnud"),
        ("refnud", "refund"),
        ("refunds", "refund"),
        ("refnd", "refund"),
        ("refond", "refund"),
        ("ordr", "order"),
        ("delete_acount", "deleteAccount"),
        ("öffne_tur", "öffne_tür"),
    ],
)
def test_a_slip_in_a_name_is_a_misspelling_either_way_round(one, other):
    assert is_misspelling(one, other)
    assert is_misspelling(other, one)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("refund", "refund"),
        ("lock_door", "unlock_door"),
        ("set_timer", "get_timer"),
        ("turn_on", "turn_off"),
        ("light_1", "light_2"),
        ("light_1", "light_12"),
        ("light_12", "light_21"),
        ("light_1_2", "light_12"),
        ("light", "light2"),
        ("shop-refund", "refund"),
        ("shop_refund", "refund"),
        ("light.turn_on", "switch.turn_on"),
        ("get_order", "get_border"),
        ("book_hall", "bookCall"),
        ("plan_a", "plan_b"),
        ("send", "sent"),
        ("pay", "play"),
        ("refund", "refunded"),
        ("", "_"),
        ("shop.", "bank."),
    ],
)
def test_another_name_is_no_misspelling(one, other):
    assert not is_misspelling(one, other)
    assert not is_misspelling(other, one)


KEYS = ["args", "utterance", "tool", "tools", "reply", "repeat", "id", "silent", "contains", "min_pass_rate"]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("tol", "tool"),
        ("agrs", "args"),
        ("di", "id"),
        ("ids", "id"),
        ("utterence", "utterance"),
        ("uterence", "utterance"),
        ("TOOLS", "tools"),
        ("Tool", "tool"),
        ("minPassRate", "min_pass_rate"),
        ("min-pass-rte", "min_pass_rate"),
        ("replies", "reply"),
        ("arg", "args"),
        ("arguments", "args"),
        ("utter", "utterance"),
        ("tool_name", "tool"),
        ("toolName", "tool"),
        ("pass_rate", "min_pass_rate"),
        ("case.reply", "reply"),
    ],
)
def test_a_near_spelling_is_suggested(written, meant):
    assert did_you_mean(written, KEYS) == f'did you mean "{meant}"?'


@pytest.mark.parametrize(
    "written",
    [
        "tags",
        "vars",
        "report",
        "client",
        "idea",
        "in",
        "t",
        "",
        "_",
        "not_contains",
        "comments",
        "rate_limit",
    ],
)
def test_another_word_gets_the_choices_instead(written):
    assert did_you_mean(written, KEYS).startswith("choose from args, utterance")


def test_names_that_only_share_a_word_are_not_near():
    assert nearest("set_alarm", ["set_timer"]) == []
    assert nearest("light.hall_lamp", ["light.desk_lamp"]) == []
    assert nearest("America/Boston", ["America/Dawson", "America/Nome"]) == []


def test_the_end_of_a_long_name_finds_it():
    assert nearest("berlin", ["Europe/Dublin", "Europe/Berlin"]) == ["Europe/Berlin"]


def test_the_nearest_comes_first():
    assert nearest("set_timr", ["set", "get_timer", "set_timer"]) == ["set_timer", "get_timer", "set"]


def test_the_most_alike_need_not_be_near():
    assert most_alike("tags", ["reply", "args"]) == ["args", "reply"]
    assert most_alike("tags", ["reply", "args"], cutoff=0.4) == ["args"]
