"""`callsheet schema`, which prints the JSON Schema of a suite for editors."""

import json
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from callsheet.conversations.suites.schema import suite_schema
from callsheet.support.files import write_text
from callsheet.support.flags import command_app

app = command_app("schema")


@app.default
def schema(*, output: Annotated[Path | None, Parameter(name=["--output", "-o"])] = None) -> int:
    """Print the JSON Schema of a suite, for editors.

    Parameters
    ----------
    output
        Write it to this file instead.
    """
    text = json.dumps(suite_schema(), indent=2)
    if output:
        write_text(output, text + "\n")
    else:
        print(text)
    return 0
