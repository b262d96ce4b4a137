"""A stand-in for cBioPortal's file store, on this machine's loopback."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

from tests.intake.support import STUDY, tar_bytes

ARCHIVE = tar_bytes(STUDY)
FILES = {
    "toy_2020": ARCHIVE,
    "tmb_mskcc_2018": ARCHIVE,
    "cut_off": ARCHIVE[:100],
    "login_page": b"<html>Please sign in</html>",
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        study = self.path.strip("/").removesuffix(".tar.gz")
        if study not in FILES:
            self.send_error(403)
            return
        self.send_response(200)
        self.send_header("Content-Length", len(ARCHIVE if study == "cut_off" else FILES[study]))
        self.end_headers()
        self.wfile.write(FILES[study])

    def log_message(self, *_):
        pass


@contextmanager
def datahub(monkeypatch):
    """Point downloads at a local server. After the block, nothing listens at its address."""
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        monkeypatch.setenv("CTCORE_DATAHUB", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        try:
            yield
        finally:
            server.shutdown()
            thread.join()
