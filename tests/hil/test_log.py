import csv
import json
import resource
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from mcap.reader import make_reader

from darter.errors import InputError
from darter.hil.log import Log
from darter.hil.log_format import Flag
from darter.hil.mcap_export import export_mcap
from darter.hil.recorder import record
from darter.hil.targets import open_target
from darter.sim import TRUTH_COLUMNS
from hil.rigs import SMALL, config_of, speck_frames, tables_of


@pytest.fixture(scope="module")
def hunt(darter, tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs") / "jagd ü 猎"
    darter(
        "hil",
        "--frames",
        600,
        "--log",
        folder,
        "--set",
        "camera.width=48",
        "--set",
        "camera.height=32",
    )
    return folder


def rows(folder):
    with (folder / "commands.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def test_a_log_holds_trials_with_their_truth_and_outcomes(hunt):
    log = Log(hunt)
    assert len(log.trials) > 1
    assert sum(map(len, log.trials)) == log.summary["frames"] == 600
    assert log.trials[0].outcome
    assert log.trials[-1].outcome is None
    assert tuple(log.trials[0].truth) == tuple(TRUTH_COLUMNS)
    assert log.inputs.shape == (600, 32, 48)
    assert log.config.camera.width == 48
    assert log.flagged(Flag.RESET).sum() == len(log.trials)


def test_the_table_of_commands_is_exact(hunt):
    table, log = rows(hunt), Log(hunt)
    assert list(table[0])[:5] == ["frame", "time_s", "yaw_rate", "pitch_rate", "tracking"]
    assert [float(row["yaw_rate"]) for row in table] == log.commands["yaw_rate"].tolist()
    assert table[3]["time_s"] == "0.015"
    assert all((row["prey_x"] == "") == (row["tracking"] == "0") for row in table)


def test_a_log_replays_exactly_in_a_new_process_on_its_own_tables(hunt, tmp_path):
    command = [sys.executable, "-m", "darter", "hil", "--source", hunt, "--log", tmp_path, "--json"]
    assert json.loads(subprocess.check_output(command))["changed"] == 0
    assert (tmp_path / "commands.csv").read_bytes() == (hunt / "commands.csv").read_bytes()
    assert Log(tmp_path).outcomes == Log(hunt).outcomes


def test_a_log_can_be_tried_on_other_tables(hunt, darter, tmp_path):
    result = darter("hil", "--source", hunt, "--log", tmp_path, *SMALL)
    assert result["frames"] == 600
    assert result["changed"] > 0
    assert not Log(tmp_path).truth


def test_a_log_is_never_overwritten(hunt, refusal):
    before = (hunt / "frames.bin").read_bytes()
    assert "never overwritten" in refusal("hil", "--log", hunt)
    assert (hunt / "frames.bin").read_bytes() == before


@pytest.fixture
def short_log(tmp_path):
    with (
        open_target("desktop", tables_of()) as target,
        record(target, tmp_path, config_of()) as pilot,
    ):
        for _ in range(2):
            pilot.reset()
            for frame in speck_frames(5):
                pilot.step(frame, (0.5, 0, 0), 0.01)
            pilot.end_trial({"miss_m": float("nan"), "caught": np.True_})
    return tmp_path


def test_a_pilot_logs_its_trials(short_log):
    log = Log(short_log)
    assert [(trial.index, len(trial)) for trial in log.trials] == [(0, 5), (1, 5)]
    assert log.trials[1].outcome == {"miss_m": None, "caught": True}
    assert log.time_s[-1] == 0.09
    assert log.gyro[0].tolist() == [0.5, 0, 0]
    assert log.config == config_of()


def test_a_log_cut_anywhere_opens(short_log):
    size = Log(short_log).records.itemsize
    records, events = short_log / "frames.bin", short_log / "events.jsonl"
    events.write_bytes(events.read_bytes()[:-7])
    for cut in (9 * size + 1, 3 * size, 5, 0):
        records.write_bytes(records.read_bytes()[:cut])
        log = Log(short_log)
        assert (len(log), log.summary) == (cut // size, None)
    assert log.trials == []


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("log.json", '{"format": 2}', "upgrade"),
        ("log.json", "[]", "damaged"),
        ("log.json", '{"format": 1', "damaged"),
        ("events.jsonl", "3\n", "damaged"),
        ("tables.bin", "text", "not a darter table block"),
    ],
)
def test_a_damaged_log_is_explained(short_log, name, text, message):
    (short_log / name).write_text(text)
    with pytest.raises(InputError, match=message):
        Log(short_log)


def start_run(folder, **options):
    command = [sys.executable, "-m", "darter", "hil", "--realtime", "--frames", "100000", "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*command, "--log", folder, *SMALL], **pipes, **options)


@pytest.mark.parametrize("blow", [signal.SIGINT, signal.SIGKILL])
def test_the_log_outlives_a_signal(blow, tmp_path):
    with start_run(tmp_path) as run:
        while not (tmp_path / "commands.csv").exists() or len(rows(tmp_path)) < 20:
            assert run.poll() is None
            time.sleep(0.02)
        run.send_signal(blow)
        output, errors = run.communicate()
    log = Log(tmp_path)
    assert len(log) >= len(rows(tmp_path)) >= 20
    assert "Traceback" not in errors
    if blow == signal.SIGINT:
        assert run.returncode == 130
        assert len(log) == json.loads(output)["frames"]
        assert log.summary["stopped_by"] == "Ctrl-C"


def test_frames_reach_the_disk_while_the_loop_is_stuck(tmp_path):
    with open_target("desktop", tables_of()) as target, record(target, tmp_path) as pilot:
        pilot.step(speck_frames(1)[0])
        deadline = time.monotonic() + 10
        while not rows(tmp_path) and time.monotonic() < deadline:
            time.sleep(0.01)
        assert len(Log(tmp_path)) == 1


def test_a_full_disk_stops_the_run_and_leaves_a_whole_log(tmp_path):
    limit = (100_000, 100_000)
    with start_run(
        tmp_path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit)
    ) as run:
        _, errors = run.communicate()
    assert run.returncode == 1
    assert "frames.bin: File too large" in errors
    assert "Traceback" not in errors
    assert len(Log(tmp_path)) == len(rows(tmp_path)) > 0


def test_mcap_holds_every_topic(hunt, tmp_path):
    log, path = Log(hunt), tmp_path / "hunt.mcap"
    assert export_mcap(log, path) == 600
    topics = {}
    with path.open("rb") as file:
        for schema, channel, message in make_reader(file, validate_crcs=True).iter_messages():
            value = json.loads(message.data, parse_constant=pytest.fail)
            assert set(value) <= set(json.loads(schema.data)["properties"])
            topics.setdefault(channel.topic, []).append((message.log_time, value))
    assert {t: len(m) for t, m in topics.items()} == dict.fromkeys(
        ["/command", "/timing", "/truth", "/eye"], 600
    )
    assert [value["yaw_rate"] for _, value in topics["/command"]] == log.commands[
        "yaw_rate"
    ].tolist()
    assert topics["/eye"][1][0] - topics["/eye"][0][0] == 5_000_000
    with pytest.raises(InputError, match="exists"):
        export_mcap(log, path)


def test_the_zeros_that_a_power_cut_leaves_are_not_frames(hunt, tmp_path):
    folder = shutil.copytree(hunt, tmp_path / "log")
    with (folder / "frames.bin").open("ab") as file:
        file.write(bytes(1 << 16))
    assert len(Log(folder)) == 600


def test_records_of_other_bytes_are_refused(refusal, hunt, tmp_path):
    folder = shutil.copytree(hunt, tmp_path / "log")
    with (folder / "frames.bin").open("r+b") as file:
        file.seek(100_000)
        file.write(np.random.default_rng(0).bytes(8192))
    export = ["export", "mcap", folder, "--out", tmp_path / "log.mcap"]
    for command in (["report", folder], ["hil", "--source", folder], export):
        assert "impossible records" in refusal(*command)


def test_a_file_of_a_log_leads_to_its_folder(refusal, hunt):
    assert "give its folder" in refusal("hil", "--source", hunt / "commands.csv")
