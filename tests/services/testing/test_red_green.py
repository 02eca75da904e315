import pytest

OLD = {
    "src/shop/__init__.py": "def price(): return 1",
    "tests/test_old.py": "import shop\ndef test_old(): assert shop.price()\ndef test_moves(): pass",
}
HOOK = """
import importlib.machinery, sys
class Finder:
    def find_spec(self, name, path=None, target=None):
        folder = {{"shop": "{0}/src", "shop.tax": "{0}/src/shop"}}.get(name)
        return folder and importlib.machinery.PathFinder.find_spec(name, [folder])
sys.meta_path.append(Finder())
"""
# Stands in for a runner: each line of tests/cases names a test, and the file that it needs.
RUNNER = """
    echo '<testsuite>'
    while read name needs; do
        echo "<testcase name='$name'>$(test -e $needs || echo '<failure/>')</testcase>"
    done < tests/cases
    echo '</testsuite>'
"""


def scripted(workspace, cases, files=None):
    return workspace.service(
        "one", {"run.sh": RUNNER, "tests/cases": cases, **(files or {})}, test="sh run.sh > {junit}"
    )


@pytest.mark.parametrize(("editable", "conftest"), [("path", "from shop import discount"), ("hook", "")])
def test_each_new_test_is_run_on_the_old_code_despite_an_editable_install_or_a_new_import(
    cli, workspace, editable, conftest
):
    folder = workspace.python("shop", OLD)
    hook = f"import sys; exec({HOOK.format(folder)!r}, {{}})"
    workspace.link_editable("shop", str(folder / "src") if editable == "path" else hook)
    workspace.commit()
    new_tests = """
        import pytest, shop
        def test_moves(): pass
        def test_price(): assert shop.price() == 2
        def test_vacuous(): assert shop.price() > 0
        @pytest.mark.skip
        def test_skipped(): pass
        def test_still_red(): assert shop.price() == 3
    """
    with_new_imports = """
        'A docstring.'
        from __future__ import annotations
        import pytest, shop.tax
        from shop import discount, price
        def test_rate(): assert shop.tax.RATE == 7
        def test_discount(): assert discount is not None
        def test_idle(): assert price() == shop.price()
        @pytest.mark.parametrize("rate", [shop.tax.RATE])
        def test_unseen(rate): assert rate
    """
    change = {
        "src/shop/__init__.py": "def price(): return 2\ndiscount = 0",
        "tests/conftest.py": conftest,
        "tests/samples/broken.py": "not Python (",
        "src/shop/tax.py": "RATE = 7",
        "tests/test_old.py": "import shop\ndef test_old(): assert shop.price()",
        "tests/test_price.py": new_tests,
        "tests/test_tax.py": with_new_imports,
    }
    workspace.write(change, "shop")
    done = cli("test", "shop", "--red-green", "main", "-o", "out.json")
    assert done.code == 1
    assert {test: verdict for (_, test), verdict in workspace.results().items()} == {
        "test_price": ("pass",),
        "test_vacuous": ("fail", "never-red"),
        "test_skipped": ("fail", "never-green"),
        "test_still_red": ("fail", "test-failed"),
        "test_rate": ("pass",),
        "test_discount": ("pass",),
        "test_idle": ("fail", "never-red"),
        "test_unseen[7]": ("pass", "red-on-load"),
    }
    assert "test_vacuous: never red: it passes on the code of" in done.out
    assert "test_price: red, then green" in done.out
    assert len(workspace.git("worktree", "list").splitlines()) == 1
    assert (folder / "src/shop/__init__.py").read_text() == change["src/shop/__init__.py"]


def test_a_failure_with_a_slash_in_its_name_excuses_no_other_test(cli, workspace):
    runner = RUNNER.replace("< tests/cases", "< $(test -e feature && echo feature || echo tests/cases)")
    scripted(workspace, "old run.sh\n", {"run.sh": runner})
    workspace.commit()
    workspace.write({"one/tests/cases": "old run.sh\nget[/a] no\n", "one/feature": "new run.sh\n"})
    assert cli("test", "one", "--red-green", "HEAD", "-o", "out.json").code == 1
    assert workspace.results() == {("one", "new"): ("fail", "never-red")}


def test_nodes_runner_works_too(cli, workspace):
    test = "require('node:test')('{}', () => require('assert').ok(require('../app').{}))\n".format
    files = {"app.js": "exports.a = 1", "test/a.js": test("old", "a")}
    workspace.npm("web", {}, files, test="node --test")  # Three starts of npm would only cost time.
    workspace.commit()
    change = {
        "app.js": "exports.a = exports.b = 1",
        "more.js": "",
        "test/a.js": test("old", "a") + test("new", "b") + test("idle", "a"),
        "test/c.js": "require('../more')\n" + test("unseen", "a"),
    }
    workspace.write(change, "web")
    assert cli("test", "web", "--red-green", "HEAD", "-o", "out.json").code == 1
    assert workspace.results() == {
        ("web", "new"): ("pass",),
        ("web", "idle"): ("fail", "never-red"),
        ("web", "unseen"): ("pass", "red-on-load"),
    }


def test_the_old_code_is_where_the_branch_left_its_base(cli, workspace):
    scripted(workspace, "old run.sh\n")
    workspace.commit()
    workspace.git("branch", "work")
    workspace.write({"one/feature": "the same feature, landed on main meanwhile"})
    workspace.commit()
    workspace.git("switch", "work")
    workspace.write({"one/feature": "", "one/tests/cases": "old run.sh\nnew feature\n"})
    workspace.commit()
    assert [cli("test", "one", "--red-green", base).code for base in ("main", "HEAD~1")] == [0, 0]
    unchanged = cli("test", "one", "--red-green", "HEAD")
    assert (unchanged.code, "no test was added since" in unchanged.out) == (5, True)


def test_breaking_an_old_test_is_red_too(cli, workspace):
    folder = scripted(workspace, "old kept\n", {"kept": ""})
    workspace.commit()
    (folder / "kept").rename(folder / "feature")
    workspace.write({"one/tests/cases": "old kept\nnew feature\n"})
    assert cli("test", "one", "--red-green", "HEAD", "-o", "out.json").code == 1
    assert workspace.results() == {("one", "old"): ("fail", "test-failed"), ("one", "new"): ("pass",)}


def test_red_for_want_of_an_ignored_file_proves_nothing(cli, workspace):
    scripted(workspace, "old generated\n", {"generated": "", ".gitignore": "generated"})
    workspace.commit()
    workspace.write({"one/tests/cases": "old generated\nvacuous generated\n"})
    assert cli("test", "one", "--red-green", "HEAD", "-o", "out.json").code == 3
    assert workspace.results() == {("one", "tests"): ("error", "old-code-broke")}


def test_a_crash_on_the_old_code_is_not_red(cli, workspace):
    workspace.service(
        "one",
        test="test -e feature || kill -9 $$; echo '<testsuite><testcase name=\"a\"/></testsuite>' > {junit}",
    )
    workspace.commit()
    workspace.write({"one/feature": ""})
    assert cli("test", "one", "--red-green", "HEAD", "-o", "out.json").code == 3
    assert workspace.results() == {("one", "tests"): ("error", "old-code-broke")}


def test_a_service_that_is_wholly_new(cli, workspace):
    workspace.commit()
    scripted(workspace, "first run.sh\n")
    assert cli("test", "one", "--red-green", "HEAD", "-o", "out.json").code == 0
    assert workspace.results() == {("one", "first"): ("pass", "red-on-load")}
    assert cli("test", "one", "--red-green", "HEAD", "--strict").code == 1


def test_a_runner_that_names_no_tests_cannot_be_checked(cli, workspace):
    workspace.service("one", test="true")
    workspace.commit()
    done = cli("test", "one", "--red-green", "HEAD")
    assert (done.code, "needs each test's result" in done.out) == (3, True)


def test_a_bad_base_is_a_usage_error(cli, workspace):
    workspace.service("one", test="true")
    assert "needs a git repository" in cli("test", "one", "--red-green", "main").err
    workspace.commit()
    for base in ("nope", "--output=x", ""):
        done = cli("test", "one", f"--red-green={base}")
        assert (done.code, "is not a commit" in done.err) == (2, True)
