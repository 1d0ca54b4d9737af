from pathlib import Path

import pytest

from scenarios.influence.importer import read_first_round


def test_a_gb18030_cell_that_is_also_valid_utf8(tmp_path: Path) -> None:
    rows = "".join(f"1,这家餐厅的服务很好,谢,{label}\n" for label in ["yes", "no"] * 5)
    (path := tmp_path / "round1.csv").write_bytes(f"id,claim,model,label\n{rows}".encode("gb18030"))
    with pytest.warns(UnicodeWarning, match="read as GB18030"):
        assert list(read_first_round(path).models) == ["谢"]


def test_joined_files_may_spell_their_headers_differently(tmp_path: Path) -> None:
    (path := tmp_path / "round1.csv").write_text("id,model,label\n1,a,yes\nID,Model,Label\n1,b,no\n")
    assert list(read_first_round(path).models) == ["a", "b"]
