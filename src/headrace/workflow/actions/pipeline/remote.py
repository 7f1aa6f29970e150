"""What OpenClaw's gateway and the adapters for models have in common: JSON by POST, and `{ok, result}` back."""

from collections.abc import Mapping
from urllib.parse import SplitResult, urlsplit

from headrace.workflow.actions import action_named
from headrace.workflow.context import StepContext
from headrace.workflow.results import StepFailed
from headrace.workflow.values import MISSING, Value, follow, parse_json, to_text

GATEWAY_URLS = ("OPENCLAW_URL", "CLAWD_URL")
GATEWAY_TOKENS = ("OPENCLAW_TOKEN", "CLAWD_TOKEN")
# A model may think for minutes. A step's own `timeout_ms` sets a shorter limit.
_PATIENCE_MS = 30 * 60 * 1000


def setting(env: Mapping[str, str], *names: str) -> str:
    """The first of these variables that is not blank."""
    return next(filter(None, (env.get(name, "").strip() for name in names)), "")


def split_url(url: str) -> SplitResult:
    try:
        return urlsplit(url)
    except ValueError as error:
        raise StepFailed(f"the URL is not valid: {error}", repeatable=False) from None


def tools_endpoint(gateway: str) -> str:
    return split_url(gateway)._replace(path="/tools/invoke", query="", fragment="").geturl()


def post(command: str, url: str, token: str, body: Value, context: StepContext) -> Value:
    """The reply's `result`, or MISSING if it has none. A reply that has no `ok` is itself the result."""
    if token:
        context.conceal(token)
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    request = {"url": url, "method": "POST", "json": body, "headers": headers, "response": "full"}
    try:
        response = action_named("http").of(request | {"timeout_ms": _PATIENCE_MS}).run(context).data
    except StepFailed as failure:
        message = f"`{command}` failed: {failure}"
        raise StepFailed(message, retry_after=failure.retry_after, repeatable=failure.repeatable) from None
    if not 200 <= response["status_code"] < 300:
        raise StepFailed(f"`{command}` got the status {response['status_code']}")
    try:
        reply = parse_json(response["text"] or "null")
    except ValueError:
        raise StepFailed(f"`{command}` got a reply that is not JSON") from None
    if not isinstance(reply, dict) or "ok" not in reply:
        return reply
    if reply["ok"] is not True:
        reason = to_text(follow(reply, ["error", "message"]) or reply.get("error"))
        raise StepFailed(f"`{command}` was answered with an error: {reason or 'no reason was given'}")
    return reply.get("result", MISSING)
