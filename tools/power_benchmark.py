"""CPU time and peak memory of `darter power` on long synthetic PPK2 traces at 100 kS/s."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import click
import numpy as np
import pyarrow as pa
from pyarrow import csv

from darter.profile.power.capture import RATE
from darter.profile.power.ppk2_file import RECORD, write_ppk2

TICKS = np.arange(RATE)
ACTIVE = TICKS % 500 < 40
MICROAMPS = np.where(ACTIVE, 41_000, 12_000) + np.random.default_rng(0).integers(-9, 9, RATE) * 50


def write_binary(path, seconds):
    second = np.zeros(RATE, RECORD)
    second["microamps"], second["channels"] = MICROAMPS, 0x5555 + ACTIVE
    write_ppk2(path, RATE, [second] * seconds)


def write_text(path, seconds):
    channels = pa.array(np.where(ACTIVE, "10000000", "00000000"))
    with path.open("wb") as file:
        for second in range(seconds):
            times = (second * RATE + TICKS) / 100
            rows = pa.table({"Timestamp(ms)": times, "Current(uA)": MICROAMPS, "D0-D7": channels})
            csv.write_csv(
                rows, file, csv.WriteOptions(include_header=not second, quoting_style="none")
            )


@click.command(help=__doc__)
@click.option("--ppk2-minutes", default=60)
@click.option("--csv-minutes", default=6)
def main(ppk2_minutes, csv_minutes):
    cases = [("ppk2", write_binary, ppk2_minutes), ("csv", write_text, csv_minutes)]
    for suffix, write, longest in cases:
        for seconds in (6 * longest, 60 * longest):
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, f"trace.{suffix}")
                write(path, seconds)
                command = [sys.executable, "-m", "darter", "power", path, "--volts", "3.3"]
                child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
                _, status, usage = os.wait4(child.pid, 0)
            if status:
                raise click.ClickException("darter power failed")
            cpu, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
            print(f".{suffix}, {seconds / 60:g} min: {cpu:.1f} s of CPU, {megabytes:.0f} MB")


if __name__ == "__main__":
    main()
