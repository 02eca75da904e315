import pytest

from callsheet.conversations.matchers import without_markup
from tests.conversations.matchers.verdicts import assert_sorts


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("I have **cancelled** _it_, `all` ~~of~~ ***it***", "I have cancelled it, all of it"),
        ("**Total:**$50 and **注意：**请", "Total:$50 and 注意：请"),
        ("**a bold\nline** and __one\nmore__", "a bold line and one more"),
        ("## Steps ##\n> - [x] one\n* two\n• three\n\n---", "Steps one two three"),
        ("1. Boil\n2) Stir\n**3.** Eat", "Boil Stir Eat"),
        ("```python\nx = a_b*c\n```", "x = a_b*c python"),
        ("See [your order](https://shop.test/a_b) now", "See your order now https://shop.test/a_b"),
        ("[a](http://x.test/é) ![a map](m.png 'Rome')", "a a map http://x.test/é m.png Rome"),
        ("<https://a.test/b> or <me@a.test>", "https://a.test/b or me@a.test"),
        ('<a href="http://a.test?b=1&amp;c">h<b>er</b>e</a>', "here http://a.test?b=1&c"),
        ("<p>One</p><p>two<br>three", "One two three"),
        ('<speak>Wait<break time="500ms"/><amazon:effect name="x">here</amazon:effect></speak>', "Wait here"),
        ("Q&amp;A&nbsp;at 5 &#8364; \\*sharp\\*", "Q&A at 5 € *sharp*"),
        ("Use `<br>` or &lt;b&gt;", "Use <br> or <b>"),
        (">" * 500 + " deep", "deep"),
    ],
)
def test_markup_is_removed(written, read):
    assert " ".join(without_markup(written).split()) == read


@pytest.mark.parametrize(
    "text",
    [
        "42.",
        "3. März ist ein Dienstag.",
        "-5 degrees",
        "#1 in sales",
        "5*3*2 = 30, 2 * 4 and 2**3",
        "4111********1111",
        "set_timer and AT&T, about ~5",
        "a < b > c, and your <password> here",
        "https://a.test/?x=1&copy=2",
    ],
)
def test_what_only_looks_like_markup_stays(text):
    assert without_markup(text) == text


@pytest.mark.parametrize(
    ("matcher", "accepted", "rejected"),
    [
        ({"contains": "have cancelled"}, ["I have **cancelled** it", "I have <i>cancelled</i> it"], []),
        ({"not": {"contains": "have cancelled"}}, ["I have **kept** it"], ["I have **cancelled** it"]),
        ({"contains": "locked"}, ["`locked`"], ["**un**locked", "un<b>locked</b>"]),
        ({"contains": 5}, ["- 5 cups", "5."], ["**1**5", "-**5**", '<break time="5s"/>']),
        ({"between": [1, 2]}, [], ["1. Boil\n2. Stir"]),
        ("Done", ["**Done**", "<speak>done</speak>", "# Done", "[Done](http://a.test)"], ["**Done** it"]),
        ({"in": ["yes", 5]}, ["*Yes*", "**5**"], ["**no**"]),
        ({"similar": "the door is locked"}, ["The door is **locked**"], ["The door is **un**locked"]),
        ({"contains": "shop.test/orders"}, ["[Here](https://shop.test/orders/1)"], ["Here"]),
        ({"contains": "order #12"}, ["Order **#12**"], ["Order #123"]),
        ({"contains": "**Done**"}, ["**done**"], ["done"]),
        (
            {"not": {"any_of": ["**", "<speak>", "- ", "&amp;"]}},
            ["a & b"],
            ["**a**", "<speak>a</speak>", "- a", "&amp;"],
        ),
        ({"not": {"regex": "[*#]"}}, ["Done"], ["**Done**", "# Done"]),
        ({"exact": "Done"}, ["Done"], ["**Done**"]),
    ],
)
def test_word_matchers_read_through_markup(matcher, accepted, rejected):
    assert_sorts(matcher, accepted, rejected)
