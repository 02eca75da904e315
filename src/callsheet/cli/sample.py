"""`callsheet sample`. The sample is a program of its own, which reads its own flags."""

import os
import sys
from typing import Annotated

from cyclopts import Parameter

from callsheet.support.flags import command_app

PARTS = ("gateway", "speech", "stack")

app = command_app("sample")
app.help_flags = ()


@app.default
def sample(*tokens: Annotated[str, Parameter(allow_leading_hyphen=True)]) -> int:
    part, flags = (f".{tokens[0]}", tokens[1:]) if tokens and tokens[0] in PARTS else ("", tokens)
    # It takes this process's place, so that a signal sent to us stops it.
    os.execv(sys.executable, [sys.executable, "-P", "-m", f"callsheet_sample{part}", *flags])
