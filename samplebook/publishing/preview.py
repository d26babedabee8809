"""Serves a project's site on this computer alone, and rebuilds it when a file is saved."""

import errno
import threading
import time
from collections.abc import Callable
from functools import partial
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

from samplebook.analyses.errors import InputError
from samplebook.publishing import ledger
from samplebook.publishing.ledger import version
from samplebook.publishing.project import Project
from samplebook.publishing.stamps import known_inputs

_RELOAD = """<script>setInterval(async () => {
  const now = await fetch("/.version").then((answer) => answer.text(), () => "%s");
  if (now !== "%s") location.reload();
}, 400)</script></body>"""


class _Handler(SimpleHTTPRequestHandler):
    def do_GET(self) -> None:
        built = str(version(Path(self.directory, ledger.NAME))[0])
        path = Path(self.translate_path(self.path))
        if urlsplit(self.path).path.endswith("/"):
            path /= "index.html"
        # Another site's script could otherwise read these pages, through a name that points here.
        if self.headers.get("Host", "").rsplit(":", 1)[0] not in ("127.0.0.1", "localhost"):
            self.send_error(HTTPStatus.FORBIDDEN)
        elif self.path == "/.version":
            self._send(built.encode())
        elif path.suffix == ".html" and path.is_file():
            self._send(path.read_bytes().replace(b"</body>", (_RELOAD % (built, built)).encode()))
        else:
            super().do_GET()

    def _send(self, content: bytes) -> None:
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-store")
        super().end_headers()

    def log_message(self, format: str, *args: object) -> None:
        """Requests would bury the build's messages."""


def serve(project: Project, port: int | None) -> str:
    """Start serving, and return the address. With no port named, any free one may be taken."""
    handler = partial(_Handler, directory=str(project.site))
    for candidate in [4747, 0] if port is None else [port]:
        try:
            server = ThreadingHTTPServer(("127.0.0.1", candidate), handler)
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise
        else:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            return f"http://127.0.0.1:{server.server_port}/"
    raise InputError(f"Port {port} is in use. Choose another with --port.")


def watch(project: Project, rebuild: Callable[[], None], ready: Callable[[], None]) -> None:
    """Build now, call `ready`, and build again after each change, until interrupted."""
    seen = _versions(project)
    rebuild()
    ready()
    while True:
        time.sleep(0.25)
        if (now := _versions(project)) != seen:
            seen = now
            rebuild()


def _versions(project: Project) -> dict[Path, tuple[int, int]]:
    files = {project.root / file for file in project.list_files() if file.suffix != ".local"}
    files.update(Path(path) for paths in known_inputs(project).values() for path in paths)
    return {file: version(file) for file in files if file.exists()}
