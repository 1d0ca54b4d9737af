import hashlib
import http.server
import json
import threading

import attrs
import pytest

from beacof._plan.lookup import data_sets, every, find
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
    for cls in (type(find(name)[0]) for name in ("medqa", "court_debate")):
        served = attrs.evolve(cls.data_sets[0], sha256=hashlib.sha256(QUESTIONS).hexdigest())
        monkeypatch.setattr(cls, "data_sets", [served])
    words = ("medqa", "--data", "medqa", "--model", "synthetic")
    assert "sims fetch medqa" in command(*words).err
    assert command("fetch", "medqa") == command("fetch", "medqa")
    assert host.paths == ["/WUT-IDEA/BEACOF/2d5787e4272a977d9b1d36c79b08413ea0d08706/data/medqa_mc_test.json"]
    assert "Which?" in command(*words).out
    assert "real defendants" in command("fetch", "court").err
    assert "Which?" in command("debate_safety", *words[1:], "--set", "adversaries=0").out
    assert command("fetch", "medqa").out.endswith("/cache/data/2d5787e4272a/medqa_mc_test.json\n")


def test_a_users_scenario_brings_its_own_data_set(command, host, tmp_path, monkeypatch):
    monkeypatch.delenv("BEACOF_DATA_MIRROR")
    (tmp_path / "mine.py").write_text(
        "import beacof, scenarios.medqa as m\n\nclass Mine(m.Medqa):\n"
        f"    data_sets = [beacof.DataSet('quiz', 'http://127.0.0.1:{host.server_port}/q.json?v=2')]\n"
    )
    words = ("mine.py", "--data", "quiz", "--model", "synthetic")
    assert "fetch quiz --scenario" in command(*words).err
    assert "Unknown data set 'quiz'" in command("fetch", "quiz").err
    assert "No checksum" in command("fetch", "quiz", "--scenario", "mine.py").err
    assert host.paths == ["/q.json?v=2"]
    assert "Which?" in command(*words).out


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
    host.content = (SHARED / "data" / data_sets(every())[name].url.rpartition("/")[2]).read_bytes()
    assert command("fetch", name).status == 0
