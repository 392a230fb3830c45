"""Downloads, against a small hub on loopback."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

COMMIT = "a" * 40
WEIGHTS = b"weights" * 1000
CONVERT = """
import sys, time
from cascade import CascadeError, models

def convert(folder):
    print("converting")
    (folder / "half").touch()
    source = models.fetch(sys.argv[1], ["weights.bin"], ["absent.json"])
    time.sleep(0.3)
    (folder / "size").write_text(str((source / "weights.bin").stat().st_size))

try:
    print((models.converted(sys.argv[1], "test", convert) / "size").read_text())
    models.fetch(sys.argv[1], ["weights.bin"], ["absent.json"])
except CascadeError as error:
    print(error)
"""


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        files = {
            "/api/models/org/model": json.dumps({"id": "org/model", "sha": COMMIT}).encode(),
            f"/org/model/resolve/{COMMIT}/weights.bin": WEIGHTS,
        }
        body = files.get(self.path, b"")
        if self.server.broken and self.command == "GET" and body == WEIGHTS:
            body = body[:100]
        self.send_response(200 if body else 404)
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", hashlib.sha256(WEIGHTS).hexdigest())
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    do_HEAD = do_GET

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.requests, server.broken = [], False
    threading.Thread(target=server.serve_forever, daemon=True).start()
    environment = {key: value for key, value in os.environ.items() if not key.startswith("HF_")} | {
        "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
        "HF_HOME": str(tmp_path / "hub"),
        "CASCADE_MODELS": str(tmp_path / "models"),
    }
    server.convert = lambda name="org/model": subprocess.Popen(
        [sys.executable, "-c", CONVERT, name], env=environment, stdout=subprocess.PIPE, text=True
    )
    yield server
    server.shutdown()


def test_runs_that_start_together_convert_once_and_later_runs_ask_nothing(hub):
    outputs = [process.communicate()[0] for process in [hub.convert(), hub.convert()]]
    assert sorted(outputs) == ["7000\n", "converting\n7000\n"]
    hub.requests.clear()
    assert hub.convert().communicate()[0] == "7000\n"
    assert hub.requests == []


def test_a_broken_download_leaves_nothing_behind(hub):
    hub.broken = True
    assert "cannot download model 'org/model'" in hub.convert().communicate()[0]
    hub.broken = False
    assert hub.convert().communicate()[0] == "converting\n7000\n"


def test_an_unknown_model_is_named(hub):
    assert "model 'org/other' is neither a folder nor available" in hub.convert("org/other").communicate()[0]
