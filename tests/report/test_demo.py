from pathlib import Path

import pytest


def test_demo_twice_into_one_folder_loses_nothing(darter, tmp_path):
    pytest.importorskip("unicorn")
    (tmp_path / "notes.txt").write_text("mine")
    first = darter("demo", "--out", tmp_path, "--trials", 3)
    assert first["capture_rate"] > 0.5 and first["mismatches"] == 0
    assert Path(first["elf"]).read_bytes().startswith(b"\x7fELF")
    kept = {name: (tmp_path / name).read_bytes() for name in ("report.html", "commands.csv")}
    assert b"emulated STM32F405" in kept["report.html"]

    second = darter("demo", "--out", tmp_path, "--trials", 1, "--seed", 1)
    for name, content in kept.items():
        assert (Path(second["earlier"]) / name).read_bytes() == content
        assert (tmp_path / name).read_bytes() != content
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_demo_leaves_another_log_alone(refusal, tmp_path):
    (tmp_path / "commands.csv").write_text("mine")
    assert "not from a demo" in refusal("demo", "--out", tmp_path)


def test_a_crowd_is_refused_before_the_folder_is_touched(refusal, tmp_path):
    assert "one body" in refusal("demo", "--out", tmp_path, "--preset", "crowd")
    assert not list(tmp_path.iterdir())


def test_demo_builds_nothing_beyond_the_guard(refusal, tmp_path):
    assert "guard's limit" in refusal("demo", "--out", tmp_path, "--set", "body.speed_mps=15")
