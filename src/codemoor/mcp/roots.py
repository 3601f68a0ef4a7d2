"""Asks a client which folders it has open."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

import anyio
import mcp_types as types
from mcp import MCPError
from mcp.server import ServerRequestContext
from mcp.shared.message import ServerMessageMetadata
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from codemoor import limits
from codemoor.mcp.start_folder import project_folder

_QUESTION = "roots"


async def client_roots(
    context: ServerRequestContext[Any], call: types.CallToolRequestParams
) -> list[Path] | types.InputRequiredResult:
    """The newer protocol has no requests from the server: the call is answered with the question, and comes again."""
    capabilities = context.session.client_capabilities
    if capabilities is None or capabilities.roots is None:
        return []
    answer: object = None
    if context.protocol_version not in MODERN_PROTOCOL_VERSIONS:
        # Over HTTP, the question goes out on this call's own stream, since a client need not open another.
        on_this_call = ServerMessageMetadata(related_request_id=context.request_id)
        with anyio.move_on_after(limits.ROOTS_SECONDS), suppress(MCPError, ValueError):
            answer = await context.session.send_request(
                types.ListRootsRequest(), types.ListRootsResult, metadata=on_this_call
            )
    elif call.input_responses is None and call.request_state is None:
        return types.InputRequiredResult(input_requests={_QUESTION: types.ListRootsRequest()}, request_state=_QUESTION)
    else:
        answer = (call.input_responses or {}).get(_QUESTION)
    return _folders(answer.roots) if isinstance(answer, types.ListRootsResult) else []


def _folders(roots: Sequence[types.Root]) -> list[Path]:
    addresses = (urlsplit(str(root.uri)) for root in roots)
    folders = (project_folder(url2pathname(address.path)) for address in addresses if not address.netloc)
    return list(dict.fromkeys(filter(None, folders)))
