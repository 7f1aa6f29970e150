"""The `http` action."""

import random
import re
from collections.abc import Iterable, Mapping
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, Literal
from urllib.parse import parse_qsl, quote, unquote, urlencode

from msgspec import field

from headrace.connectors.http_auth import Login, basic_authorization
from headrace.document import BadField
from headrace.secrets import looks_secret
from headrace.workflow.actions import Action
from headrace.workflow.actions.deadline import seconds_of, within
from headrace.workflow.actions.escaping.bodies import escaped_body
from headrace.workflow.actions.escaping.paths import confined_path
from headrace.workflow.actions.escaping.urls import escaped_url
from headrace.workflow.context import StepContext
from headrace.workflow.results import Output, StepFailed
from headrace.workflow.values import MISSING, Value, to_json, to_text

if TYPE_CHECKING:
    from headrace.connectors.http import Request, Response
    from headrace.connectors.network import Tls

FIRST_BACKOFF = 0.5
LONGEST_BACKOFF = 30.0

_CREDENTIAL = re.compile(r"(?i)authorization|cookie|signature")
_PASSWORD_IN_URL = re.compile(r"(?:[^/]*//)?[^:/?#]*:([^/?#]*)@")
# Shorter cookies and fields are settings, such as `max_tokens=100`, and masking those would garble every log.
_SHORTEST_SECRET_FIELD = 8
_COOKIE_PUNCTUATION = "!#$%&'()*+/:<=>?@[]^`{|}"
_EXCERPT = 300


class Http(Action, kw_only=True):
    """Sends a request, and gives the body of the answer. The exit code is the status.

    Values in the URL, the headers and a JSON, form, HTML or XML body are escaped for their place. A value at the very
    start of the URL is a base URL. Credentials never follow a redirect to another origin.
    """

    url: str
    # GET, or POST if there is a body.
    method: str | None = None
    headers: dict[str, str] = field(default_factory=dict)
    # In a query or a form, a list repeats its name and null leaves it out.
    query: dict[str, Value] = field(default_factory=dict)
    # By default the step's input. Text and bytes are sent as they are, and anything else as JSON.
    body: Value = MISSING
    json: Value = MISSING
    form: dict[str, Value] | None = None
    cookies: dict[str, str] = field(default_factory=dict)
    # `username`, `password`, and `type`: basic or digest.
    auth: dict[str, str] = field(default_factory=dict)
    expected_status: list[int] = field(name="expectedStatus", default_factory=list)
    # For each attempt, from looking up the host to the last byte.
    timeout_ms: int = 30_000
    # Further attempts after a connection error, a timeout, 429 or 5xx.
    retries: int = 0
    # True, false, or a file of the certificate authorities to trust.
    verify: Value = True
    # The client's certificate: one file, or the certificate's and the key's.
    cert: list[str] = field(default_factory=list)
    proxy: str | None = None
    follow_redirects: bool = True
    # The largest response, after decompression.
    max_bytes: int = 256 * 1024 * 1024
    # `full` gives a map of text, json, status_code, content, headers, ok and url, and any status below 400 passes.
    response: Literal["body", "full"] = "body"

    @classmethod
    def check(cls, literals: Mapping[str, Value]) -> None:
        given = [name for name in ("body", "json", "form") if literals.get(name) not in (None, MISSING)]
        if len(given) > 1:
            raise BadField(given[1], f"a request has one body, but both `{given[0]}` and `{given[1]}` are given")
        if isinstance(url := literals.get("url"), str) and not re.match(r"(?i)\s*https?://", url):
            raise BadField("url", "the URL must begin with `http://` or `https://`")
        auth = literals.get("auth")
        if isinstance(auth, dict) and auth:
            if "username" not in auth or auth.keys() - {"username", "password", "type"}:
                raise BadField("auth", "`auth` takes `username`, `password` and `type`", "a token goes in `headers`")
            if to_text(auth.get("type")).lower() not in ("", "basic", "digest"):
                raise BadField("auth", "the `type` of `auth` must be basic or digest")

    def run(self, context: StepContext) -> Output:
        from headrace.connectors import http

        try:
            self.check({"body": self.body, "json": self.json, "form": self.form, "auth": self.auth})
            request = self._request(context)
            title = f"{request.method} {http.shown(request.url)}"
        except (BadField, http.HttpError, UnicodeError) as error:
            raise StepFailed(str(error), repeatable=False) from None
        for attempt in count():
            try:
                response = within(request.timeout, context.cancellation, partial(http.send, request))
            except (http.HttpError, TimeoutError) as error:
                failure, passing = StepFailed(f"{title}: {error}"), isinstance(error, http.Unreachable | TimeoutError)
            else:
                if self._accepts(response.status):
                    return self._output(response)
                failure, passing = self._refusal(title, response), response.status == 429 or response.status >= 500
            if not passing or attempt >= self.retries:
                break
            backoff = min(FIRST_BACKOFF * 2 ** min(attempt, 16), LONGEST_BACKOFF) * random.uniform(0.75, 1)
            pause = max(backoff, failure.retry_after or 0)
            context.log(f"{failure}; trying again in {pause:.1f} s")
            context.cancellation.sleep(pause)
        raise failure

    def _request(self, context: StepContext) -> Request:
        from headrace.connectors.http import REDIRECTS, Request

        headers = dict(self.headers)
        content_type = _header(headers, "content-type")
        body, natural_type = self._body(context.input, content_type)
        if body is not None and not content_type:
            headers["Content-Type"] = natural_type
        if self.cookies:
            written = [headers.pop(name) for name in self.headers if name.lower() == "cookie"]
            pairs = (f"{quote(name)}={quote(value, _COOKIE_PUNCTUATION)}" for name, value in self.cookies.items())
            headers["Cookie"] = "; ".join([*written, *pairs])
        url = escaped_url(self.url).partition("#")[0]
        if query := _urlencoded(self.query):
            url += ("&" if "?" in url else "?") + query
        request = Request(
            method=(self.method or ("GET" if body is None else "POST")).strip().upper(),
            url=url,
            headers=headers,
            body=body,
            login=self._login(),
            tls=self._tls(context),
            proxy=self.proxy and escaped_url(self.proxy),
            env=context.env,
            follows=REDIRECTS.difference(self.expected_status) if self.follow_redirects else frozenset(),
            timeout=seconds_of(self.timeout_ms),
            max_bytes=self.max_bytes,
        )
        for secret in filter(None, self._secrets(request)):
            context.conceal(secret)
        return request

    def _body(self, step_input: Value, content_type: str) -> tuple[bytes | None, str]:
        if self.form is not None:
            return _urlencoded(self.form).encode(), "application/x-www-form-urlencoded"
        body = step_input if self.body is MISSING else self.body
        if self.json is not MISSING and (self.json is not None or body in (None, MISSING)):
            return to_json(self.json).encode(), "application/json"
        if isinstance(body, str):
            return escaped_body(body, content_type).encode(errors="surrogateescape"), "text/plain; charset=utf-8"
        if isinstance(body, bytes):
            return body, "application/octet-stream"
        return None if body is None or body is MISSING else to_json(body).encode(), "application/json"

    def _login(self) -> Login | None:
        if not self.auth:
            return None
        return Login(
            self.auth["username"], self.auth.get("password", ""), self.auth.get("type", "").lower() == "digest"
        )

    def _tls(self, context: StepContext) -> Tls:
        from headrace.connectors.network import Tls

        if len(self.cert) > 2:
            raise BadField("cert", "`cert` is one file, or the certificate's and the key's")
        certificate, key, *_ = [*(confined_path(path, context.cwd) for path in self.cert), None, None]
        verify = to_text(self.verify)
        authorities = context.env.get("SSL_CERT_FILE") if verify.lower() in ("", "true", "false") else verify
        return Tls(
            verify=verify.lower() != "false",
            authorities=confined_path(authorities, context.cwd) if authorities else None,
            certificate=certificate,
            key=key,
        )

    def _secrets(self, request: Request) -> Iterable[str]:
        for url in (request.url, request.proxy or ""):
            if password := _PASSWORD_IN_URL.match(url):
                yield from (password[1], unquote(password[1]))
        if request.login:
            yield from (request.login.password, basic_authorization(request.login).removeprefix("Basic "))
        for name, value in self.headers.items():
            if _is_secret(name):
                # Without its scheme, such as `Bearer`.
                yield re.sub(r"^\w+ +", "", value.strip())
        fields = [*parse_qsl(request.url.partition("?")[2]), *_pairs(self.form or {})]
        values = [*self.cookies.values(), *(value for name, value in fields if _is_secret(name))]
        yield from (value for value in values if len(value) >= _SHORTEST_SECRET_FIELD)

    def _accepts(self, status: int) -> bool:
        if self.expected_status:
            return status in self.expected_status
        return 200 <= status < (400 if self.response == "full" else 300)

    def _output(self, response: Response) -> Output:
        output = Output(text=response.text(), exit_code=response.status, metrics={"size": len(response.content)})
        if self.response == "body":
            return output
        data = {
            "text": output.text,
            "json": None if output.json is MISSING else output.json,
            "status_code": response.status,
            "content": response.content,
            "headers": {name: response.headers[name] for name in response.headers},
            "ok": response.status < 400,
            "url": response.url,
        }
        return Output(text=output.text, data=data, exit_code=response.status, metrics=output.metrics)

    def _refusal(self, title: str, response: Response) -> StepFailed:
        output = self._output(response)
        message = f"{title} answered {response.status} {response.reason}".rstrip()
        if self.expected_status:
            message += f", not {' or '.join(map(str, self.expected_status))}"
        # Whole or not at all, as half of a secret would not be masked.
        if len(output.stdout) <= _EXCERPT and (said := " ".join(output.stdout.split())) and said.isprintable():
            message += f": {said}"
        return StepFailed(message, output=output, retry_after=response.retry_after())


def _is_secret(name: str) -> bool:
    return looks_secret(name) or bool(_CREDENTIAL.search(name))


def _header(headers: Mapping[str, str], name: str) -> str:
    return next((value for other, value in headers.items() if other.lower() == name), "")


def _pairs(fields: Mapping[str, Value]) -> list[tuple[str, str]]:
    return [
        (name, to_text(item))
        for name, value in fields.items()
        for item in (value if isinstance(value, list) else [value])
        if item is not None and item is not MISSING
    ]


def _urlencoded(fields: Mapping[str, Value]) -> str:
    return urlencode(_pairs(fields), errors="surrogateescape")
