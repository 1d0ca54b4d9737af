import hashlib
import http.server
import json
import threading

import attrs
import pytest

from beacof._data.fetch import DATA_SETS
from tests.support.scripted import SHARED, needs_shared

QUESTIONS = json.dumps([{"question": "Which?", "options": ["x", "y"], "answer": "A"}]).encode()


class Host(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.paths.append(self.path)
        self.send_response(self.server.status)
        self.send_header("Content-Length", str(len(self.server.content) + self.server.missing))
        self.end_headers()
        self.wfile.write(self.server.content)

    def log_message(self, *_):
        pass


@pytest.fixture
def host(tmp_path, monkeypatch):
    with http.server.HTTPServer(("127.0.0.1", 0), Host) as server:
        server.paths, server.content, server.status, server.missing = [], QUESTIONS, 200, 0
        monkeypatch.setenv("BEACOF_DATA_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("BEACOF_CACHE", str(tmp_path / "cache"))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_fetched_set_is_cached_and_found_by_name(command, host, monkeypatch):
    for name in ("medqa", "court"):
        monkeypatch.setitem(
            DATA_SETS, name, attrs.evolve(DATA_SETS[name], sha256=hashlib.sha256(QUESTIONS).hexdigest())
        )
    words = ("medqa", "--data", "medqa", "--model", "synthetic")
    assert "sims fetch medqa" in command(*words).err
    assert command("fetch", "medqa") == command("fetch", "medqa")
    assert host.paths == ["/WUT-IDEA/BEACOF/2d5787e4272a977d9b1d36c79b08413ea0d08706/data/medqa_mc_test.json"]
    assert "Which?" in command(*words).out
    assert "real defendants" in command("fetch", "court").err


@pytest.mark.parametrize(
    ("name", "fault"), [("medqa", {}), ("sarcasm", {"missing": 9}), ("sarcasm", {"status": 404})]
)
def test_a_wrong_or_broken_download_is_not_kept(command, host, tmp_path, name, fault):
    vars(host).update(fault)
    assert command("fetch", name).status == 1
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


@needs_shared
@pytest.mark.parametrize("name", ["medqa", "persona", "commonsense"])
def test_the_real_files_pass_their_checksums(command, host, name):
    host.content = (SHARED / "data" / DATA_SETS[name].path.rpartition("/")[2]).read_bytes()
    assert command("fetch", name).status == 0
