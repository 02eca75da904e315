"""`callsheet fake nexus`."""

from typing import Annotated

from cyclopts import Parameter

from callsheet.fakes.nexus import nexus_app
from callsheet.fakes.serving import serve
from callsheet.support.flags import Port


def nexus(*, port: Annotated[Port, Parameter(help="0 takes a free one.")] = 8090) -> int:
    """A Nexus credential gateway, in memory.

    It starts with the connections 00000000-0000-4000-8000-00000000000N, where N is
    1 for oauth2, 2 for api_key, 3 for basic_auth, 4 for an expired token, 5 for one that is not active,
    6 for one that needs a new sign-in, and 7 for one that cannot be decrypted.
    """
    serve(nexus_app(), port)
    return 0
