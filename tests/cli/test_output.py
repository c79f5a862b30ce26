import time

from darter.cli import output


def test_quick_work_prints_no_progress(capsys, monkeypatch):
    monkeypatch.setattr(output, "_QUIET_S", 60)
    with output.progress_display() as progress:
        progress("Reading", 0, 1)
    assert capsys.readouterr().err == ""


def test_long_work_names_its_task_and_each_later_one(capsys, monkeypatch):
    monkeypatch.setattr(output, "_QUIET_S", 0.05)
    with output.progress_display() as progress:
        progress("Building", 0, 1)
        deadline, said = time.monotonic() + 10, ""
        while not said and time.monotonic() < deadline:
            time.sleep(0.05)
            said = capsys.readouterr().err
        progress("Flying", 0, 2)
        progress("Flying", 1, 2)
    assert said.startswith("Building\n")
    assert capsys.readouterr().err == "Flying\n"
