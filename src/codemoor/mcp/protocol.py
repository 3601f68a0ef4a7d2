"""Answers one MCP request, of any version of the protocol, as plain JSON. Both transports call this.

The SDK is not used here, since importing it takes longer than some clients wait for the list of tools.
"""

from collections.abc import Callable, Mapping
from typing import Any

import codemoor
from codemoor.mcp.server import ToolHost

Json = dict[str, Any]
AskRoots = Callable[[], object]
"""Sends `roots/list` to the client and gives its result, or None if there is none in time."""

NAME = "codemoor"
HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
STATELESS_VERSIONS = ("2026-07-28",)
"""These have no handshake: each request names its version and the client's capabilities."""

INVALID_REQUEST, INTERNAL_ERROR = -32600, -32603
_METHOD_NOT_FOUND, _INVALID_PARAMS, _UNSUPPORTED_VERSION = -32601, -32602, -32022

_VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
_CLIENT_KEY = "io.modelcontextprotocol/clientCapabilities"
_SERVER_KEY = "io.modelcontextprotocol/serverInfo"
_SERVER = {"name": NAME, "version": codemoor.__version__}
_CAPABILITIES = {"tools": {"listChanged": False}}
_NOT_CACHED = {"ttlMs": 0, "cacheScope": "private"}
_QUESTION = "roots"


class ProtocolError(Exception):
    def __init__(self, code: int, message: str, data: object = None) -> None:
        self.code, self.message, self.data = code, message, data


def answer(host: ToolHost, method: str, params: Mapping[str, Any], ask_roots: AskRoots) -> Json:
    """The request's result. `tools/call` may take long; the others do not."""
    if method != "initialize" and _VERSION_KEY in member(params, "_meta"):
        return {"resultType": "complete", "_meta": {_SERVER_KEY: _SERVER}} | _answer_stateless(host, method, params)
    match method:
        case "initialize":
            wanted = params.get("protocolVersion")
            return {
                "protocolVersion": wanted if wanted in HANDSHAKE_VERSIONS else HANDSHAKE_VERSIONS[-1],
                "capabilities": _CAPABILITIES,
                "serverInfo": _SERVER,
                "instructions": host.instructions(),
            }
        case "ping":
            return {}
        case "tools/list":
            return {"tools": host.tools()}
        case "tools/call":
            name, arguments = _named_call(params)
            return _call(host, name, arguments, ask_roots() if host.needs_roots(arguments) else None)
    raise ProtocolError(_METHOD_NOT_FOUND, "Method not found", method)


def _answer_stateless(host: ToolHost, method: str, params: Mapping[str, Any]) -> Json:
    meta = params["_meta"]
    if not (isinstance(meta[_VERSION_KEY], str) and isinstance(meta.get(_CLIENT_KEY), dict)):
        raise ProtocolError(_INVALID_PARAMS, f"_meta needs {_VERSION_KEY} as text, and {_CLIENT_KEY} as an object.")
    if meta[_VERSION_KEY] not in STATELESS_VERSIONS:
        versions = {"supported": STATELESS_VERSIONS, "requested": meta[_VERSION_KEY]}
        raise ProtocolError(_UNSUPPORTED_VERSION, "Unsupported protocol version", versions)
    match method:
        case "server/discover":
            return _NOT_CACHED | {
                "supportedVersions": list(STATELESS_VERSIONS),
                "capabilities": _CAPABILITIES,
                "instructions": host.instructions(),
            }
        case "tools/list":
            return _NOT_CACHED | {"tools": host.tools()}
        case "tools/call":
            name, arguments = _named_call(params)
            if not (declares_roots(meta[_CLIENT_KEY]) and host.needs_roots(arguments)):
                return _call(host, name, arguments, None)
            if params.get("inputResponses") is None and params.get("requestState") is None:
                # The client then repeats the call, with its answer.
                questions = {_QUESTION: {"method": "roots/list"}}
                return {"resultType": "input_required", "inputRequests": questions, "requestState": _QUESTION}
            return _call(host, name, arguments, member(params, "inputResponses").get(_QUESTION))
    raise ProtocolError(_METHOD_NOT_FOUND, "Method not found", method)


def _named_call(params: Mapping[str, Any]) -> tuple[str, Json]:
    name, arguments = params.get("name"), params.get("arguments") or {}
    if not (isinstance(name, str) and isinstance(arguments, dict)):
        raise ProtocolError(_INVALID_PARAMS, "tools/call needs name as text, and arguments as an object.")
    return name, arguments


def _call(host: ToolHost, name: str, arguments: Json, listed_roots: object) -> Json:
    match listed_roots:
        case {"roots": list(roots)}:
            addresses = [str(root.get("uri")) for root in roots if isinstance(root, dict)]
        case _:
            addresses = []
    text, failed = host.call(name, arguments, addresses)
    return {"content": [{"type": "text", "text": text}], "isError": failed}


def progress_token(params: Mapping[str, Any]) -> int | str | None:
    """The client gives one when it wants to hear of a call's progress."""
    token = member(params, "_meta").get("progressToken")
    return token if isinstance(token, int | str) and not isinstance(token, bool) else None


def declares_roots(capabilities: Json) -> bool:
    return capabilities.get("roots") is not None


def member(message: Mapping[str, Any], key: str) -> Json:
    """The object under that key. Anything else counts as an empty one."""
    value = message.get(key)
    return value if isinstance(value, dict) else {}
