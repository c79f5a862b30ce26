import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from darter import layout

FUZZER = Path(__file__).parents[2] / "tools" / "fuzz_parsers.py"


def fuzz(*arguments):
    command = [sys.executable, FUZZER, "--runs", "30000", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def test_a_short_run_finds_nothing_and_gets_past_the_checks():
    run = fuzz()
    assert run.returncode == 0, run.stderr
    acted_on = [int(n.replace(",", "")) for n in re.findall(r"of which ([\d,]+)", run.stdout)]
    assert len(acted_on) == 4
    assert min(acted_on) > 3000


@pytest.mark.parametrize(
    ("sound", "planted", "finding"),
    [
        ("run + zero_due > (size_t)", "run > (size_t)", "heap-buffer-overflow"),
        ("(word - 0x01010101u)", "(uint32_t)((int32_t)word - 0x01010101)", "integer overflow"),
    ],
)
def test_a_planted_overflow_is_caught(sound, planted, finding, tmp_path):
    source = shutil.copytree(layout.FIRMWARE / "core", tmp_path / "core") / "link.c"
    assert sound in source.read_text()
    source.write_text(source.read_text().replace(sound, planted))
    run = fuzz("link", "--core", source.parent)
    assert run.returncode
    assert finding in run.stderr
