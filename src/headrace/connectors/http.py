"""An HTTP client: one request, with its redirects and its authentication."""

import re
import ssl
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from contextvars import ContextVar
from email.message import Message
from typing import Any
from urllib.parse import unquote, urljoin

import urllib3
from msgspec import Struct, field, structs
from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.exceptions import DecodeError, HTTPError, InsecureRequestWarning, InvalidHeader, ProxyError
from urllib3.util import Url

from headrace.connectors.http_auth import Login, basic_authorization, digest_authorization
from headrace.connectors.network import Tls, hanging_up, is_loopback, reason_for, tls_context
from headrace.connectors.pool import Pool
from headrace.connectors.stopping import Stop

REDIRECTS = frozenset({301, 302, 303, 307, 308})
MOST_REDIRECTS = 20
LONGEST_RETRY_AFTER = 300

_DEFAULT_HEADERS = {"User-Agent": "headrace", "Accept": "*/*", "Accept-Encoding": "gzip, deflate"}
# Any header may hold a credential, so only these follow a redirect to another origin.
_HARMLESS_HEADER = re.compile(r"accept(?:-.*)?|content-.*|user-agent|range|if-.*|cache-control", re.IGNORECASE)
_TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_CHUNK = 256 * 1024


class HttpError(Exception):
    """There is no answer to give. The text holds no credential."""


class Unreachable(HttpError):
    """The connection failed, so another attempt may do better."""


class Request(Struct, kw_only=True):
    method: str
    url: str
    headers: Mapping[str, str] = {}
    body: bytes | None = None
    # By default, the name and password in the URL.
    login: Login | None = None
    tls: Tls = field(default_factory=Tls)
    # By default, what the proxy variables in `env` say.
    proxy: str | None = None
    env: Mapping[str, str] = {}
    follows: frozenset[int] = REDIRECTS
    # The longest silence, in seconds.
    timeout: float
    # After decompression.
    max_bytes: int


class Response(Struct, kw_only=True):
    # After redirects, and without a password.
    url: str
    status: int
    reason: str
    headers: Mapping[str, str]
    content: bytes

    def text(self) -> str:
        """In the charset that the server names, or else UTF-8. Other bytes are kept as surrogate escapes."""
        header = Message()
        header["Content-Type"] = self.headers.get("Content-Type", "")
        try:
            text = self.content.decode(header.get_content_charset("utf-8"), "surrogateescape")
        except LookupError, ValueError:
            text = self.content.decode(errors="surrogateescape")
        return text.removeprefix("\ufeff")

    def retry_after(self) -> float | None:
        """The seconds that the server asks us to wait, up to `LONGEST_RETRY_AFTER`."""
        with suppress(KeyError, InvalidHeader, ValueError):
            return min(urllib3.Retry().parse_retry_after(self.headers["Retry-After"]), LONGEST_RETRY_AFTER)
        return None


def send(request: Request, stop: Stop) -> Response:
    _check(request)
    for _ in range(MOST_REDIRECTS + 1):
        url = _parsed(request.url)
        request = structs.replace(request, login=request.login or _login_in(url))
        response = _authenticated(request, url._replace(auth=None, fragment=None), stop)
        if not _redirects(request, response.status, response.headers):
            return response
        request = _redirected(request, response)
    raise HttpError(f"there were more than {MOST_REDIRECTS} redirects")


def shown(url: str) -> str:
    """The URL for a message: without its login and its query, where credentials may be."""
    return _parsed(url)._replace(auth=None, query=None, fragment=None).url


def _check(request: Request) -> None:
    if not _TOKEN.fullmatch(request.method):
        raise HttpError("the method must be one word, such as GET")
    for name, value in request.headers.items():
        if not _TOKEN.fullmatch(name):
            raise HttpError(f"{name!r} cannot be the name of a header")
        if _CONTROL_CHARACTER.search(value):
            raise HttpError(f"the header `{name}` holds a line break or another control character")


def _parsed(url: str, what: str = "URL") -> Url:
    try:
        parsed = urllib3.util.parse_url(url)
    except ValueError:
        raise HttpError(f"the {what} has no valid host and port") from None
    if parsed.scheme not in ("http", "https") or not parsed.host:
        raise HttpError(f"the {what} must begin with `http://` or `https://` and a host")
    return parsed


def _login_in(url: Url) -> Login | None:
    username, _, password = (url.auth or "").partition(":")
    return Login(unquote(username), unquote(password)) if url.auth else None


def _origin(url: str) -> tuple[object, ...]:
    parsed = _parsed(url, "redirect")
    return parsed.scheme, parsed.host, parsed.port or (443 if parsed.scheme == "https" else 80)


def _redirects(request: Request, status: int, headers: Mapping[str, str]) -> bool:
    return status in request.follows and "Location" in headers


def _redirected(request: Request, response: Response) -> Request:
    try:
        # Headers arrive as Latin-1, but a location that is not ASCII is in practice UTF-8.
        url = urljoin(response.url, response.headers["Location"].encode("latin-1").decode(errors="replace"))
    except ValueError:
        raise HttpError("the redirect has no valid host and port") from None
    request = structs.replace(request, url=url)
    if _origin(url) != _origin(response.url):
        request.headers = {name: value for name, value in request.headers.items() if _HARMLESS_HEADER.fullmatch(name)}
        request.login, request.tls = None, structs.replace(request.tls, certificate=None, key=None)
    if (response.status == 303 and request.method != "HEAD") or (response.status < 303 and request.method == "POST"):
        request.headers = {n: value for n, value in request.headers.items() if not n.lower().startswith("content-")}
        request.method, request.body = "GET", None
    return request


def _authenticated(request: Request, url: Url, stop: Stop) -> Response:
    login = request.login
    if not login or not login.digest:
        return _exchange(request, url, basic_authorization(login) if login else None, stop)
    response = _exchange(request, url, None, stop)
    if response.status != 401:
        return response
    answer = digest_authorization(login, request.method, url.url, response.headers.get("WWW-Authenticate", ""))
    return _exchange(request, url, answer, stop) if answer else response


def _exchange(request: Request, url: Url, authorization: str | None, stop: Stop) -> Response:
    headers = urllib3.HTTPHeaderDict(_DEFAULT_HEADERS | ({"Authorization": authorization} if authorization else {}))
    for name, value in request.headers.items():
        # They are sent as Latin-1, so this sends UTF-8.
        headers[name] = value.strip().encode(errors="surrogateescape").decode("latin-1")
    proxy = request.proxy or _proxy_for(url, request.env)
    secure = url.scheme == "https" or (proxy or "").startswith("https:")
    route = proxy, request.tls if secure else None
    try:
        with _clients.lease(route, lambda: _Client(*route)) as client, ExitStack() as stack:
            _watch.set(lambda descriptor: stack.enter_context(hanging_up(descriptor, stop)))
            reply = client.manager.urlopen(
                request.method,
                url.url,
                body=request.body,
                headers=headers,
                timeout=request.timeout,
                retries=False,
                redirect=False,
                preload_content=False,
            )
            stack.callback(reply.release_conn)
            stack.callback(reply.close)
            unwanted = _redirects(request, reply.status, reply.headers)
            content = b"" if unwanted else _content(reply, request.max_bytes)
            # To a body of no stated length, our own hanging up looks like its end.
            stop.check()
    except (HTTPError, OSError) as error:
        raise _failure(error) from None
    return Response(url=url.url, status=reply.status, reason=reply.reason or "", headers=reply.headers, content=content)


def _content(reply: urllib3.BaseHTTPResponse, limit: int) -> bytes:
    content = bytearray()
    for chunk in reply.stream(_CHUNK, decode_content=True):
        content += chunk
        if len(content) > limit:
            raise HttpError(f"the response is larger than `max_bytes`, which is {limit:,}")
    return bytes(content)


def _failure(error: BaseException) -> HttpError:
    if isinstance(error, DecodeError):
        return HttpError("the response is not compressed in the way that it says")
    if not isinstance(error, HTTPError):
        return HttpError(reason_for(error))
    place = "the proxy: " if isinstance(error, ProxyError) else ""
    while isinstance(error, HTTPError):
        if not (cause := next((a for a in (*error.args, error.__cause__) if isinstance(a, Exception)), None)):
            break
        error = cause
    return (HttpError if isinstance(error, ssl.SSLCertVerificationError) else Unreachable)(place + reason_for(error))


def _proxy_for(url: Url, env: Mapping[str, str]) -> str | None:
    def variable(name: str) -> str:
        return env.get(f"{name}_proxy", env.get(f"{name}_proxy".upper(), ""))

    proxy = variable(url.scheme or "") or variable("all")
    if not proxy or is_loopback(url.host or ""):
        return None
    from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

    return None if proxy_bypass_environment(url.netloc, {"no": variable("no")}) else proxy


# urllib3 does not show a request's socket until the answer has begun, so the connections report it themselves.
_watch = ContextVar[Callable[[int], None]]("watch")


class _Connection(HTTPConnection):
    def request(self, *arguments: Any, **keywords: Any) -> None:
        if self.is_closed:
            self.connect()
        _watch.get()(self.sock.fileno())
        super().request(*arguments, **keywords)


class _SecureConnection(_Connection, HTTPSConnection):
    pass


class _Connections(urllib3.HTTPConnectionPool):
    ConnectionCls = _Connection


class _SecureConnections(urllib3.HTTPSConnectionPool):
    ConnectionCls = _SecureConnection


class _Client:
    """Open connections that share a proxy and TLS settings."""

    def __init__(self, proxy: str | None, tls: Tls | None) -> None:
        options: dict[str, Any] = {"ssl_context": tls_context(tls)} if tls else {}
        if tls and not tls.verify:
            options["cert_reqs"] = ssl.CERT_NONE
            urllib3.disable_warnings(InsecureRequestWarning)
        if proxy:
            url = _parsed(proxy if "://" in proxy else f"http://{proxy}", "proxy")
            if login := _login_in(url):
                options["proxy_headers"] = {"Proxy-Authorization": basic_authorization(login)}
            if url.scheme == "https":
                options["proxy_ssl_context"] = options.get("ssl_context")
            self.manager: urllib3.PoolManager = urllib3.ProxyManager(url._replace(auth=None).url, **options)
        else:
            self.manager = urllib3.PoolManager(**options)
        self.manager.pool_classes_by_scheme = {"http": _Connections, "https": _SecureConnections}

    def is_usable(self) -> bool:
        """urllib3 tests each connection itself."""
        return True

    def close(self) -> None:
        self.manager.clear()


_clients = Pool[_Client]()
