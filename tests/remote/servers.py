"""Servers on 127.0.0.1 that give a folder's files, and count what they are asked."""

import contextlib
import dataclasses
import email.utils
import html
import http.server
import itertools
import os
import re
import socket
import subprocess
import threading
import time
import urllib.parse
from pathlib import Path

ACCESS_KEY = "AKIDPINFEEDTESTS"
SECRET_KEY = "not/a+real=secret"


@dataclasses.dataclass
class Request:
    method: str
    target: str  # as it was sent, with its query
    headers: dict  # by names in lower case; of nginx's, only the range
    connection: int
    status: int = 0
    sent: int = 0  # bytes of the body

    @property
    def path(self):
        return urllib.parse.unquote(self.target.partition("?")[0], errors="surrogateescape")


class Site:
    """A folder as a server gives it."""

    root: Path
    base: str

    def url(self, name=""):
        return f"{self.base}/{name}"

    @property
    def sent(self):
        return sum(request.sent for request in self.requests)


@dataclasses.dataclass
class Answer:
    status: int
    headers: dict = dataclasses.field(default_factory=dict)
    body: bytes = b""
    cut_at: int | None = None  # the connection ends after so many bytes of the body
    stalls: bool = False  # instead, until the client leaves; with no `cut_at`, before the headers


class _Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def handle(self):
        with contextlib.suppress(OSError):  # the client has left
            super().handle()

    def do_GET(self):
        mock = self.server.mock
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.command, self.path, headers, self.client_address[1])
        answer = mock.take(request)
        body = b"" if self.command == "HEAD" else answer.body[: answer.cut_at]
        if not answer.stalls or answer.cut_at is not None:
            request.status, request.sent = answer.status, len(body)
            self.send_response(answer.status)
            for name, value in {"Content-Length": len(answer.body), **answer.headers}.items():
                if value is not None:
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)
        if answer.stalls:
            mock.stalled.set()
            self.rfile.read()
        has_length = answer.headers.get("Content-Length", 0) is not None
        self.close_connection = answer.stalls or answer.cut_at is not None or not has_length

    do_HEAD = do_PUT = do_GET


class _Server(http.server.ThreadingHTTPServer):
    request_queue_size = 512


class Mock(Site):
    """A server with faults. `answer` may be replaced, by a function from a Request to an Answer."""

    def __init__(self, root):
        self.root = root
        self.requests = []
        self.latency = 0.0  # seconds before each answer
        self.most_at_once = 0  # requests that were waiting out the latency together
        self.has_ranges = self.has_etags = self.has_dates = self.has_head = self.has_index = True
        self.stalled = threading.Event()
        self._faults = []
        self._waiting = 0
        self._lock = threading.Lock()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.mock = self
        self.base = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def serve_with(self, pool):
        """Each connection keeps one of the executor's threads until it is closed."""
        self._server.process_request = lambda *connection: pool.submit(
            self._server.process_request_thread, *connection
        )

    def fail(self, fault, times=1, when=lambda request: True):
        """The next requests that `when` accepts get a status, "stall", "short" (half of the body),
        "drop" (none of it), or what a function makes of the right Answer. `times` may be inf."""
        self._faults.append([fault, times, when])

    def heal(self):
        self._faults.clear()

    def take(self, request):
        with self._lock:
            self.requests.append(request)
            self._waiting += 1
            self.most_at_once = max(self.most_at_once, self._waiting)
            rule = next((rule for rule in self._faults if rule[1] and rule[2](request)), None)
            if rule:
                rule[1] -= 1
        time.sleep(self.latency)
        with self._lock:
            self._waiting -= 1
        fault = rule and rule[0]
        if isinstance(fault, int):
            return Answer(fault)
        answer = self.answer(request)
        if callable(fault):
            return fault(answer)
        answer.stalls |= fault == "stall"
        answer.cut_at = {"short": len(answer.body) // 2, "drop": 0}.get(fault, answer.cut_at)
        return answer

    def answer(self, request):
        return self.give(request, self.root / request.path.lstrip("/"))

    def give(self, request, path):
        """What a correct server says of a path."""
        if request.method == "HEAD" and not self.has_head:
            return Answer(405)
        if path.is_dir():
            return self._give_folder(request, path)
        if not path.is_file():
            return Answer(404)
        with path.open("rb") as file:
            facts = os.fstat(file.fileno())
            size, headers = facts.st_size, {}
            if self.has_etags:
                headers["ETag"] = etag_of(facts)
                if request.headers.get("if-match", headers["ETag"]) != headers["ETag"]:
                    return Answer(412)
            if self.has_dates:
                headers["Last-Modified"] = email.utils.formatdate(facts.st_mtime, usegmt=True)
            if request.method == "HEAD":
                return Answer(200, {**headers, "Content-Length": size})
            asked = re.fullmatch(r"bytes=(\d+)-(\d+)", request.headers.get("range", ""))
            if not asked or not self.has_ranges:
                return Answer(200, headers, file.read())
            first, last = int(asked[1]), min(int(asked[2]), size - 1)
            if first >= size:
                return Answer(416, {"Content-Range": f"bytes */{size}"})
            headers["Content-Range"] = f"bytes {first}-{last}/{size}"
            return Answer(206, headers, os.pread(file.fileno(), last - first + 1, first))

    def _give_folder(self, request, path):
        if not self.has_index:
            return Answer(404)
        if not request.path.endswith("/"):
            return Answer(301, {"Location": urllib.parse.quote(request.path + "/")})
        names = [entry.name + "/" * entry.is_dir() for entry in path.iterdir()]
        links = [f'<a href="{urllib.parse.quote(name)}">{html.escape(name)}</a>' for name in names]
        page = f"<html><title>Index of /</title>{''.join(links)}</html>"
        return Answer(200, body=page.encode())


def etag_of(facts):
    return f'"{facts.st_mtime_ns:x}-{facts.st_size:x}"'


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Program:
    """A server's process, once it listens."""

    def __init__(self, command, port, log, env=None):
        with log.open("w") as out:
            self._process = subprocess.Popen(command, stdout=out, stderr=out, env=env)
        while self._process.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    return
            time.sleep(0.01)
        raise RuntimeError(f"{command[0]} has ended: {log.read_text()}")

    def close(self):
        self._process.kill()
        self._process.wait()


NGINX_CONFIGURATION = """
daemon off;
master_process off;
pid {home}/pid;
events {{ worker_connections 2048; }}
http {{
    log_format counted '$request_method $request_uri $connection $status '
        '$body_bytes_sent $http_range';
    access_log {home}/access.log counted;
    {temporary}
    keepalive_requests 1000000;
    sendfile on;
    server {{
        listen 127.0.0.1:{misnamed_port} ssl;
        ssl_certificate {home}/misnamed.pem;
        ssl_certificate_key {home}/misnamed.key;
    }}
    server {{
        listen 127.0.0.1:{port};
        listen 127.0.0.1:{tls_port} ssl;
        ssl_certificate {home}/certificate.pem;
        ssl_certificate_key {home}/certificate.key;
        root {home}/files;
        autoindex on;
        location ~ /unlisted/ {{ autoindex off; }}
    }}
}}
"""


class Nginx(Program):
    """It lists every folder but those below one that is called "unlisted"."""

    def __init__(self, program, home):
        self.files, self.certificate = home / "files", home / "certificate.pem"
        self.log, self.port, self.tls_port = home / "access.log", free_port(), free_port()
        self.files.mkdir()
        make_key = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1"
        for stem, name in [("certificate", "IP:127.0.0.1"), ("misnamed", "DNS:other.invalid")]:
            words = f"{make_key} -subj /CN={stem} -addext subjectAltName={name}".split()
            files = ["-keyout", home / f"{stem}.key", "-out", home / f"{stem}.pem"]
            subprocess.run([*words, *files], check=True, capture_output=True)
        self.misnamed_certificate, self.misnamed_port = home / "misnamed.pem", free_port()
        kinds = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        temporary = " ".join(f"{kind}_temp_path {home}/temporary;" for kind in kinds)
        settings = {"port": self.port, "tls_port": self.tls_port, "temporary": temporary}
        (home / "nginx.conf").write_text(
            NGINX_CONFIGURATION.format(home=home, misnamed_port=self.misnamed_port, **settings)
        )
        command = [program, "-p", home, "-e", "stderr", "-c", home / "nginx.conf"]
        super().__init__(command, self.port, home / "output.log")


class NginxSite(Site):
    def __init__(self, server, name):
        self.root, self.certificate = server.files / name, server.certificate
        self.base = f"http://127.0.0.1:{server.port}/{name}"
        self._secure_base = f"https://127.0.0.1:{server.tls_port}/{name}"
        self._server = server
        self._dates = itertools.count(1_500_000_000)
        self.root.mkdir()
        self.forget()

    def url(self, name=""):
        self._backdate()
        return super().url(name)

    def _backdate(self):
        """Spares pinfeed's wait for a new file's second to end. Each writing gets its own date."""
        then = next(self._dates)
        for path in self.root.rglob("*"):
            if path.lstat().st_mtime > time.time() - 2:
                os.utime(path, (then, then), follow_symlinks=False)

    def https_url(self, name=""):
        self._backdate()
        return f"{self._secure_base}/{name}"

    def forget(self):
        """Counts requests from here on."""
        self._start = len(self._read_log())

    def _read_log(self):
        # It logs after it has answered, but does one thing at a time.
        with socket.create_connection(("127.0.0.1", self._server.port)) as other:
            other.sendall(b"OPTIONS / HTTP/1.0\r\n\r\n")
            other.makefile("rb").read()
        return self._server.log.read_text().splitlines()

    @property
    def requests(self):
        lines = (line.split(" ") for line in self._read_log()[self._start :])
        return [
            Request(method, target, {"range": asked}, int(connection), int(status), int(sent))
            for method, target, connection, status, sent, asked in lines
            if target.startswith(f"/{self.root.name}")
        ]


class Rclone(Program):
    """S3 that checks signatures. Each folder of `files` is a bucket."""

    def __init__(self, program, home):
        self.files, port = home / "files", free_port()
        self.files.mkdir()
        self.endpoint = f"http://127.0.0.1:{port}"
        command = [program, "serve", "s3", self.files, "--addr", f"127.0.0.1:{port}"]
        command += ["--auth-key", f"{ACCESS_KEY},{SECRET_KEY}", "--dir-cache-time", "0"]
        command += ["--config", "", "--cache-dir", home / "cache"]
        super().__init__(command, port, home / "output.log", env={})


class Bucket(Site):
    def __init__(self, server, name):
        self.root, self.base, self.endpoint = server.files / name, f"s3://{name}", server.endpoint
        self.root.mkdir()
