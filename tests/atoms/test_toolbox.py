import ast
import asyncio

import psutil
import pytest

from callsheet.atoms.schema import schema_of
from callsheet.atoms.toolbox import open_toolbox
from callsheet.model.errors import UsageError
from callsheet.plugins.toolbox import ToolError
from callsheet.support.config import Config

SEND = '''
def demo_send(auth_info: dict, room: str, times: int = 1, *, note: str = None) -> dict:
    """Send a message.

    Args:
        auth_info: The key.
        room: Where it
            goes.
    """
    return {"ok": room != "attic", "sent": room * times, "note": note, "keys": list(auth_info)}
'''


def toolbox(project, address="integrations/atoms"):
    return open_toolbox(address, project.folder, Config(project.folder))


@pytest.mark.parametrize("address", ["integrations/atoms", "integrations/atoms/demo"])
async def test_atoms_are_offered_and_run(project, unlocked, capfd, address):
    project.write(SEND, "demo_send")
    project.atom("return missing")
    project.register("--api-key", "abcdefgh")
    async with toolbox(project, address) as tools:
        assert "demo/demo_go is not offered" in capfd.readouterr().err
        [tool] = tools.tools
        assert (tool.name, tool.spec["function"]["description"]) == ("demo_send", "Send a message.")
        assert tool.parameters["required"] == ["room"]
        assert tool.parameters["properties"] == {
            "room": {"type": "string", "description": "Where it goes."},
            "times": {"type": "integer", "default": 1},
            "note": {"type": "string"},
        }
        sent = await tools.call("demo_send", {"room": "a", "times": 2, "note": None})
        assert sent == {"ok": True, "sent": "aa", "note": None, "keys": ["api_key"]}
    assert project.standing("demo_send") == ("candidate", "new")


@pytest.mark.parametrize(
    ("name", "args", "said"),
    [
        ("demo_send", {"room": "attic"}, '"ok": false'),
        ("demo_send", {"room": 5}, "wrong arguments"),
        ("demo_go", {}, "fails its dry run"),
        ("demo_sned", {}, 'did you mean "demo_send"'),
    ],
)
async def test_a_failed_call_is_a_tool_error(project, name, args, said):
    project.write(SEND, "demo_send")
    project.atom("return missing")
    async with toolbox(project) as tools:
        with pytest.raises(ToolError, match=said):
            await tools.call(name, args)


async def test_a_cancelled_call_leaves_no_process(project):
    project.atom("import os, time\nos.mkdir(f'pid-{os.getpid()}')\ntime.sleep(600)\nreturn {}")
    async with toolbox(project) as tools:
        call = asyncio.create_task(tools.call("demo_go", {}))
        while not (marks := list(project.folder.glob("pid-*"))):  # noqa: ASYNC110
            await asyncio.sleep(0.02)
        child = psutil.Process(int(marks[0].name.removeprefix("pid-")))
        call.cancel()
        with pytest.raises(asyncio.CancelledError):
            await call
    assert not psutil.wait_procs([child], timeout=30)[1]


async def test_folders_that_cannot_be_tools(project):
    async def refused(address, said):
        with pytest.raises(UsageError, match=said):
            await toolbox(project, address).__aenter__()

    await refused("nowhere", "no such folder")
    project.atom("return missing")
    await refused("integrations/atoms", "no atom here passes")
    project.atom(bundle="other")
    await refused("integrations/atoms", "would be one tool")


NULL = {"type": "null"}


@pytest.mark.parametrize(
    ("annotation", "schema"),
    [
        ("Optional[str]", {"anyOf": [{"type": "string"}, NULL]}),
        ("'int | float | None'", {"anyOf": [{"type": "integer"}, {"type": "number"}, NULL]}),
        ("typing.List[bool]", {"type": "array", "items": {"type": "boolean"}}),
        ("Dict[str, Any]", {"type": "object"}),
        ("Annotated[int, 'x']", {"type": "integer"}),
        ("Literal['a', 'b']", {"type": "string", "enum": ["a", "b"]}),
        ("Literal[1, 'b']", {"enum": [1, "b"]}),
        ("Literal[Colour.RED]", {}),
        ("Union[str, Any]", {}),
    ],
)
def test_annotations_become_schemas(annotation, schema):
    assert schema_of(ast.parse(annotation, mode="eval").body) == schema
