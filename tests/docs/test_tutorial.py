"""The tutorial, step by step in one folder, with the loopback server as the reader's."""

import re
import shlex

from tests.docs.manual import TUTORIAL, blocks_of


def test_every_command_works_and_prints_what_the_page_shows(command, server, tmp_path):
    statuses = []
    for language, code, shown in blocks_of(TUTORIAL):
        if language == "python":
            (tmp_path / "delivery.py").write_text(code, "utf-8")
        if language != "sh":
            continue
        for line in code.replace("http://localhost:8000/v1", server.url).splitlines():
            assert line.startswith("python -m sims ")
            done = command(*shlex.split(line)[3:])
            statuses.append(done.status)
        printed = "\n".join(line.rstrip() for line in done.out.splitlines())
        assert [part for part in shown.split("…") if part.strip() not in printed] == []
    assert statuses == [0] * 9 + [1, 0, 0]  # one is meant to stop at its cap
    assert len(server.log) > 50
    for file in re.findall(r"`(runs/\S+)`|--output (\S+)", TUTORIAL.read_text("utf-8")):
        assert (tmp_path / "".join(file)).is_file()
