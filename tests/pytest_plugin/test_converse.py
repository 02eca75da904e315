import pytest

from tests.scripted import beside, call


def test_a_conversation_keeps_its_turns_and_shows_what_happened(inner, pytester, model):
    server = model("Which room?", call("lamp", room="Den"), "The den is unlocked.")
    pytester.makepyfile("""
        from callsheet import matching
        def test_it(converse):
            chat = converse(system="Today is {today}.", now="2026-03-08T09:00", history=[{"user": "hi"}])
            assert chat.say("lamp on", asks=True).calls == []
            turn = chat.say("den", tool="lamp", args={"room": matching({"in": ("den",)})}, result={"ok": 1})
            assert [(each.name, each.args) for each in turn.calls] == [("lamp", {"room": "Den"})]
            assert turn.results[0].output == {"ok": 1}
            assert turn.reply == "The den is unlocked."
            assert turn.reply != matching({"contains": "locked"})
            assert turn.seconds > 0 and repr(turn) == "<Turn 'den'>"
            chat.say(turn.reply)
        """)
    inner(target=server.target).assert_outcomes(passed=1, warnings=0)
    said = [each["content"] for each in server.requests[2]["messages"]]
    assert said[:5] == ["Today is 2026-03-08.", "hi", "lamp on", "Which room?", "den"]


def test_a_failure_points_at_the_turn_in_its_own_file(inner, pytester, model):
    pytester.makeconftest("import pytest\n@pytest.fixture\ndef chat(converse): return converse()")
    pytester.makepyfile(
        test_it="""
        def test_it(chat):
            chat.say("hello")
            try:
                chat.say("lamp on", tool="lamp")
            except Exception:
                pass
        """
    )
    ran = inner(target=model("Sure.").target)
    ran.assert_outcomes(failed=1)
    ran.stdout.fnmatch_lines(["FAIL  test_it  [[]routing]  test_it.py:4", "*user   hello", "*user   lamp on"])
    assert "def test_it" not in ran.text


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("converse(sytem='x')", 'unknown key "sytem"\n  hint: did you mean "system"?'),
        ("converse(reply='x')", 'unknown key "reply"\n  hint: it belongs in a turn'),
        ("converse(repeat=2)", 'unknown key "repeat"\n  hint: it is for suite files only'),
        ("converse(tools='none.yaml')", "there is no file"),
        ("converse().say('hi', tol='x')", 'unknown key "tol"\n  hint: did you mean "tool"?'),
        ("converse().say('hi', system='x')", 'unknown key "system"\n  hint: it belongs to the conversation'),
        ("converse().say(' ')", '"utterance" is empty'),
        ("converse().say('hi', reply={'contain': 1})", 'unknown matcher "contain"'),
        ("converse().say('hi', reply={'not': print})", '"reply" is not plain data'),
        ("converse(tools=[{'name': 'lamp'}]).say('hi', never='lamp', tool='lam')", 'unknown tool "lam"'),
        ("converse().say_async('hi')", "this turn was never awaited"),
    ],
)
def test_mistakes_fail_with_their_place(inner, pytester, code, message):
    pytester.makepyfile(test_it=f"import pytest\n@pytest.mark.xfail\ndef test_it(converse): {code}")
    ran = inner(target="sample")
    ran.assert_outcomes(failed=1)
    assert f"\ntest_it.py:3: {message}" in ran.text.replace(": error: ", ": ")


def test_no_target_fails_only_tests_that_need_one(inner, pytester):
    pytester.makepyfile("""
        def test_default(converse): converse()
        def test_own(converse): converse(target=lambda: "Hi.").say("hi", reply="hi.")
        """)
    ran = inner()
    ran.assert_outcomes(failed=1, passed=1)
    assert "there is no target to run against" in ran.text


def test_an_outage_cannot_be_forgiven_but_a_wrong_answer_can(inner, pytester, dead_port):
    pytester.makepyfile("""
        import pytest
        @pytest.mark.xfail
        def test_marked(converse): converse().say("hi")
        def test_caught(converse):
            with pytest.raises(pytest.fail.Exception):
                converse().say("hi")
        @pytest.mark.xfail
        def test_wrong(converse): converse(target=lambda: "No.").say("hi", reply="yes")
        """)
    inner(target=f"openai:http://127.0.0.1:{dead_port}/v1").assert_outcomes(failed=2, xfailed=1)


def test_a_conversation_stops_at_its_first_failure(inner, pytester):
    pytester.makepyfile("""
        import pytest
        def test_it(converse):
            chat = converse(target=lambda: "No.")
            with pytest.raises(pytest.fail.Exception):
                chat.say("hi", reply="yes")
            chat.say("again")
        """)
    ran = inner()
    ran.assert_outcomes(failed=1)
    assert "the turn before this one has not passed" in ran.text


def test_what_cannot_be_seen_is_never_a_pass(inner, pytester):
    pytester.makepyfile("""
        def test_calls(converse): assert not converse(target=lambda: "Done.").say("hi").calls
        def test_state(converse): converse(target=lambda: "Done.").say("hi", state="unchanged")
        """)
    inner().assert_outcomes(failed=2)
    inner("--callsheet-allow-skips").assert_outcomes(skipped=2)


def test_each_warning_is_given_once(inner, pytester):
    pytester.makepyfile("""
        def test_it(converse):
            chat = converse(target=lambda: "<think>hm</think>Hi.", system="Be kind.")
            chat.say("one")
            chat.say("two")
        """)
    inner().assert_outcomes(passed=1, warnings=3)


def test_real_tools_and_hooks(inner, pytester, model):
    pytester.makepyfile(
        world="""
        lamps = {"den": "off"}
        def lamp(room): lamps[room] = "on"
        def state(context): return lamps
        def after(case): raise OSError("stuck")
        """,
        test_it="""
        def test_it(converse):
            converse(execute="python:world", hooks="python:world").say("on", tool="lamp", state={"den": "on"})
        """,
    )
    ran = inner(target=model(call("lamp", room="den"), "Done.").target)
    ran.assert_outcomes(passed=1, errors=1)
    assert "the `after` hook raised OSError: stuck" in ran.text


def test_an_async_test_keeps_its_loop_free(inner, pytester):
    pytester.makepyfile("""
        import asyncio, pytest
        async def test_served_from_this_loop(converse):
            loop = asyncio.get_running_loop()
            def respond():
                return asyncio.run_coroutine_threadsafe(asyncio.sleep(0, "Hi."), loop).result()
            chats = [converse(target=respond) for _ in range(2)]
            turns = await asyncio.gather(*(chat.say_async("hi") for chat in chats))
            assert [turn.reply for turn in turns] == ["Hi.", "Hi."]
        async def test_wrong(converse):
            await converse(target=lambda: "No.").say_async("hi", reply="yes")
        async def test_given_up(converse):
            async def hang(): await asyncio.sleep(1000)
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(converse(target=hang).say_async("hi"), 0.05)
        """)
    ran = inner(with_asyncio=True)
    ran.assert_outcomes(passed=2, failed=1)
    assert "FAIL  test_wrong  [reply]" in ran.text


def test_the_time_limit_is_the_plugins(inner, pytester):
    pytester.makepyfile("""
        import asyncio
        def test_it(converse): converse(target=lambda: asyncio.sleep(1000)).say("hi")
        """)
    ran = inner("--callsheet-timeout=0.05")
    assert "no answer within 0.05 s\n  hint: allow more with --callsheet-timeout" in ran.text


def test_a_projects_own_converse_is_left_alone(inner, pytester):
    pytester.makepyfile("""
        import pytest
        @pytest.fixture
        def converse(): return 1
        def test_it(converse): assert converse == 1
        """)
    inner("-m", "not callsheet").assert_outcomes(passed=1)


@pytest.mark.parametrize("style", ["long", "line", "no", "native"])
def test_a_plain_assert_shows_no_secret_in_any_style(inner, pytester, model, monkeypatch, style):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-very-secret")
    pytester.makepyfile("def test_it(converse): assert converse().say('hi').reply == 'Hi.'")
    flags = ("--disable-plugin-autoload", "-pcallsheet.pytest_plugin", "-vv", "--color=yes", f"--tb={style}")
    ran = pytester.runpytest(*flags, f"--callsheet-target={model('sk-very-secret').target}")
    assert "***" in ran.stdout.str()
    assert "very-secret" not in ran.stdout.str()


def test_pytests_own_colours_are_kept(inner, pytester):
    pytester.makepyfile("def test_it(converse): assert [1] == [2]")
    ran = inner("-vv", "--color=yes")
    assert ran.ret == 1
    assert r"\x1b" not in ran.text


UNLOCKS = """
import pytest
from callsheet import matching

@pytest.fixture
def turn(converse):
    tools = [{"name": name} for name in ("unlock", "unlocks", "refund")]
    return converse(tools=tools, language="en").say("open up", tool="unlock", result={"code": "4321"})
"""


def run_asserts(inner, pytester, model, conditions):
    def answer(body):
        is_answered = body["messages"][-1]["role"] == "tool"
        return (
            "It is open for five minutes." if is_answered else beside("The code is secret.", call("unlock"))
        )

    tests = "".join(f"def test_{n}(turn): assert {each}\n" for n, each in enumerate(conditions))
    pytester.makepyfile(UNLOCKS + tests)
    return inner(target=model(answer).target)


def test_calls_and_results_equal_their_tools_names(inner, pytester, model):
    conditions = [
        "'unlock' in turn.calls and 'unlock' in turn.results and 'unlock' in turn.calls[:1]",
        "'refund' not in turn.calls and 'unlocks' not in turn.calls and 'lock' not in turn.results",
        "turn.calls == ['unlock'] == turn.results and turn.calls != ['refund'] and turn.calls != []",
        "turn.calls[0] == 'unlock' and turn.calls[0] != 'refund' and turn.calls[0] != None",
        "turn.calls.count('unlock') == 1 and turn.calls.index('unlock') == 0",
        "set(turn.calls) == {'unlock'} == set(turn.results)",
        "turn.calls == turn.calls and turn.calls[0] in turn.calls and isinstance(turn.calls, list)",
    ]
    run_asserts(inner, pytester, model, conditions).assert_outcomes(passed=len(conditions))


def test_no_assert_overlooks_a_call(inner, pytester, model):
    conditions = [
        "'unlock' not in turn.calls",
        "'unlock' not in turn.results",
        "'unlock' not in turn.calls[-1:] + turn.calls",
        "'unlock' not in set(turn.results)",
        "all(each != 'unlock' for each in turn.calls)",
        "turn.calls.count('unlock') == 0",
        "turn.calls != ['unlock']",
        "turn.calls != 'unlock'",
        "turn.calls != ('unlock',)",
        "turn.calls[0] != {'name': 'unlock'}",
        "{'name': 'unlock'} not in turn.calls",
        "['unlock'] not in turn.calls",
        "matching('unlock') not in turn.calls",
        "'unlcok' not in turn.calls",
        "'4321' not in turn.results",
    ]
    ran = run_asserts(inner, pytester, model, conditions)
    ran.assert_outcomes(failed=len(conditions))
    assert '"unlcok" is no tool here; did you mean "unlock"?' in ran.text


def test_said_holds_the_words_beside_calls(inner, pytester, model):
    conditions = [
        "'secret' in turn.said and 'open' in turn.said and 'secret' not in turn.reply",
        "turn.said == matching({'contains': ['secret', 5]})",
        "turn.reply != matching({'contains': 'secret'})",
        "turn.reply != matching({'not': 'secret'})",
    ]
    run_asserts(inner, pytester, model, conditions).assert_outcomes(passed=len(conditions))
