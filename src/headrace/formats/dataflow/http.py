"""The keywords of Python's `requests`, as parameters of the `http` action."""

from headrace.workflow.actions import converted
from headrace.workflow.values import Value

REQUEST_PARAMETERS = "url* params data json headers cookies auth timeout verify cert proxies allow_redirects stream"
_UNCHANGED = ("url", "json", "headers", "cookies", "verify", "cert")
_SECONDS = 30


def request(method: str, given: dict[str, Value]) -> dict[str, Value]:
    data, auth, timeout = given.get("data"), given.get("auth"), given.get("timeout")
    # A pair is the time to connect and the time to read.
    seconds = sum(converted(_SECONDS if timeout is None else timeout, list[float], "timeout"))
    proxies = converted(given.get("proxies") or {}, dict[str, str], "proxies")
    # To `requests`, `json: null` is no body.
    return {name: given[name] for name in _UNCHANGED if given.get(name) is not None} | {
        "method": method.upper(),
        "query": given.get("params"),
        "form" if isinstance(data, dict) else "body": data,
        "auth": dict(zip(("username", "password"), auth, strict=False)) if isinstance(auth, list) else auth,
        "timeout_ms": f"{seconds * 1000:.0f}",
        "proxy": proxies.get(str(given["url"]).partition(":")[0].lower(), proxies.get("all")),
        "follow_redirects": given.get("allow_redirects", method != "head"),
        "response": "full",
    }
