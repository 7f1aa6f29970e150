"""Real servers on loopback, as a pytest plugin."""

import email
import email.policy
import glob
import json
import os
import pwd
import shutil
import signal
import socket
import ssl
import subprocess
import tempfile
import threading
import time
import warnings
from contextlib import ExitStack, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pytest

_database_numbers = count()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.fixture(scope="session")
def authority(tmp_path_factory):
    """A certificate authority: its `file`, a `client_file` with a key, and `server_context()` for 127.0.0.1."""
    import trustme

    issuer, folder = trustme.CA(), tmp_path_factory.mktemp("certificates")
    issuer.cert_pem.write_to_path(folder / "ca.pem")
    issuer.issue_cert("client.test").private_key_and_cert_chain_pem.write_to_path(folder / "client.pem")
    certificate = issuer.issue_cert("127.0.0.1")

    def server_context():
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        certificate.configure_cert(context)
        issuer.configure_trust(context)
        context.verify_mode = ssl.CERT_OPTIONAL
        return context

    return SimpleNamespace(
        file=str(folder / "ca.pem"), client_file=str(folder / "client.pem"), server_context=server_context
    )


class HttpServer(ThreadingHTTPServer):
    def __init__(self, context=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if context:
            self.socket = context.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.port = self.server_address[1]
        self.url = f"{'https' if context else 'http'}://127.0.0.1:{self.port}"
        self.requests, self.answers, self.connections = [], {}, []

    def answer(self, path, *answers):
        """Answers for a path, given in turn; the last is repeated.

        Each is a status, a body, `(status, body)`, `(status, body, headers)`, or a function from the request to one
        of those. A body that is neither text nor bytes is sent as JSON. A function that gives None has answered for
        itself, through `request.connection`.
        """
        self.answers[path] = list(answers)
        return self.url + path

    def handle_error(self, request, client_address):
        """Clients hang up on purpose."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def setup(self):
        super().setup()
        self.server.connections.append(self.connection)

    def respond(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        target = self.requestline.split()[1]
        request = SimpleNamespace(
            method=self.command, path=target, headers=self.headers, body=body, connection=self.connection
        )
        self.server.requests.append(request)
        answers = self.server.answers.get(target.partition("?")[0], ["ok"])
        answer = answers.pop(0) if len(answers) > 1 else answers[0]
        if callable(answer) and (answer := answer(request)) is None:
            self.close_connection = True
            return
        if not isinstance(answer, tuple):
            answer = (answer, "") if isinstance(answer, int) else (200, answer)
        status, content, headers = (*answer, {})[:3]
        if not isinstance(content, str | bytes):
            content, headers = json.dumps(content), {"Content-Type": "application/json", **headers}
        content = content.encode() if isinstance(content, str) else content
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = do_CONNECT = respond  # noqa: N815

    def log_message(self, *arguments):
        pass


@contextmanager
def serving_http(context=None):
    with HttpServer(context) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
            for connection in server.connections:
                with suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)


@pytest.fixture
def http_server():
    """Has a `url`, and keeps `requests` (method, path, headers, body). It says `ok` unless told by `answer()`."""
    with serving_http() as server:
        yield server


@pytest.fixture
def https_server(authority):
    """As `http_server`, over TLS. Trust `authority.file`."""
    with serving_http(authority.server_context()) as server:
        yield server


class SmtpServer:
    host, username, password = "127.0.0.1", "miller", "wheel-pässword"

    def __init__(self, ca_file):
        self.ca_file, self.mails = ca_file, []

    async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
        if address.startswith("unknown"):
            return "550 no such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        mail = SimpleNamespace(
            sender=envelope.mail_from,
            recipients=envelope.rcpt_tos,
            content=envelope.content,
            message=email.message_from_bytes(envelope.content.replace(b"\r\n", b"\n"), policy=email.policy.default),
            encrypted=server.transport.get_extra_info("ssl_object") is not None,
            authenticated=bool(session.authenticated),
        )
        self.mails.append(mail)
        return "250 OK"

    def authenticate(self, server, session, envelope, mechanism, login):
        from aiosmtpd.smtp import AuthResult

        return AuthResult(success=login == (self.username.encode(), self.password.encode()), handled=False)


@pytest.fixture
def smtp_server(authority):
    """Listens at `host` on `port` (plain), `starttls_port` and `tls_port`; trust `ca_file`.

    It keeps `mails` (sender, recipients, message, content, encrypted, authenticated), knows `username` and `password`
    without requiring them, and refuses recipients that begin with `unknown`.
    """
    # aiosmtpd imports `typing.ByteString`.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        from aiosmtpd.controller import Controller

    server, context = SmtpServer(authority.file), authority.server_context()
    listeners = {"port": {}, "starttls_port": {"tls_context": context}, "tls_port": {"ssl_context": context}}
    shared = {"server_hostname": "mail.test", "authenticator": server.authenticate, "auth_require_tls": False}
    with ExitStack() as stack:
        for name, options in listeners.items():
            controller = Controller(server, server.host, free_port(), ready_timeout=30, **shared, **options)
            controller.start()
            stack.callback(controller.stop)
            setattr(server, name, controller.port)
        yield server


def _installed(program, package, *folders):
    if found := shutil.which(program, path=os.pathsep.join([*folders, os.environ["PATH"]])):
        return found
    return (pytest.fail if os.environ.get("HEADRACE_NO_SKIPS") else pytest.skip)(f"{package} is not installed")


@contextmanager
def _database_server(account, prepare, serve, stop_signal, connect):
    """Gives an administrator's connection. Database servers refuse to run as root, so root hands them to `account`."""
    user = pwd.getpwnam(account) if os.geteuid() == 0 else None
    identity = {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []} if user else {}
    # pytest's own temporary folders are closed to other users.
    with tempfile.TemporaryDirectory(prefix="headrace-") as folder, open(Path(folder, "log"), "w") as log:
        if user:
            os.chown(folder, user.pw_uid, user.pw_gid)
        options = {"cwd": folder, "stdout": log, "stderr": log, **identity}
        if subprocess.run(prepare(folder), check=False, **options).returncode:
            pytest.fail(Path(log.name).read_text())
        with subprocess.Popen(serve(folder), **options) as process:
            try:
                deadline = time.monotonic() + 60
                while not (connection := connect(folder)):
                    if process.poll() is not None or time.monotonic() > deadline:
                        pytest.fail(Path(log.name).read_text())
                    time.sleep(0.05)
                with connection:
                    yield connection
            finally:
                process.send_signal(stop_signal)


@pytest.fixture(scope="session")
def postgres_server():
    programs = Path(_installed("initdb", "postgresql", *glob.glob("/usr/lib/postgresql/*/bin"))).resolve().parent
    import psycopg

    port = free_port()

    def prepare(folder):
        access = ["--username=postgres", "--auth-local=trust", "--auth-host=scram-sha-256"]
        return [programs / "initdb", "--no-sync", "--encoding=UTF8", "--locale=C", *access, f"{folder}/data"]

    def serve(folder):
        return [programs / "postgres", "-F", "-D", f"{folder}/data", "-k", folder, "-h", "127.0.0.1", "-p", str(port)]

    def connect(folder):
        with suppress(psycopg.OperationalError):
            return psycopg.connect(host=folder, port=port, user="postgres", autocommit=True)

    with _database_server("postgres", prepare, serve, signal.SIGQUIT, connect) as admin:
        admin.execute("create role miller login createrole password 'wheel-password'")
        yield SimpleNamespace(port=port, execute=admin.execute)


@pytest.fixture(scope="session")
def mariadb_server():
    server = _installed("mariadbd", "mariadb-server", "/usr/sbin")
    installer = _installed("mariadb-install-db", "mariadb-server")
    import pymysql

    port = free_port()

    def settings(folder):
        quick = ["--innodb-log-file-size=8M", "--innodb-flush-log-at-trx-commit=0", "--skip-name-resolve"]
        return ["--no-defaults", f"--datadir={folder}/data", "--character-set-server=utf8mb4", *quick]

    def prepare(folder):
        return [installer, *settings(folder), "--auth-root-authentication-method=normal", "--skip-test-db"]

    def serve(folder):
        return [server, *settings(folder), f"--socket={folder}/socket", "--bind-address=127.0.0.1", f"--port={port}"]

    def connect(folder):
        with suppress(pymysql.OperationalError):
            return os.path.exists(f"{folder}/socket") and pymysql.connect(unix_socket=f"{folder}/socket", user="root")

    with _database_server("mysql", prepare, serve, signal.SIGKILL, connect) as admin:
        admin.query("create user miller identified by 'wheel-password'")
        admin.query("grant all on *.* to miller")
        yield SimpleNamespace(port=port, execute=admin.query)


@pytest.fixture
def postgres_url(postgres_server):
    """The URL, with its password, of a new and empty PostgreSQL database."""
    name = f"mill_{next(_database_numbers)}"
    postgres_server.execute(f"create database {name} owner miller")
    return f"postgresql://miller:wheel-password@127.0.0.1:{postgres_server.port}/{name}"


@pytest.fixture
def mariadb_url(mariadb_server):
    """The URL, with its password, of a new and empty MariaDB database."""
    name = f"mill_{next(_database_numbers)}"
    mariadb_server.execute(f"create database {name}")
    return f"mysql://miller:wheel-password@127.0.0.1:{mariadb_server.port}/{name}"
