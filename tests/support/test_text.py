import pytest

from callsheet.support.text import is_misspelling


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
