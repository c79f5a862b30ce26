"""Counts in the emulator are the same on every machine, so they are held to a budget."""

import pytest

SMALL = ["--set", "camera.width=21", "--set", "camera.height=21"]


@pytest.mark.parametrize("background", ["sky", "clutter"])
def test_cortex_m4_at_64_by_64(darter, background):
    profile = darter("profile", "--background", background, "--frames", 600)
    assert profile["instructions"]["network"] <= 2000
    assert profile["instructions"]["tracking_mean"] <= 25_000
    assert profile["instructions"]["max"] <= 120_000
    assert profile["memory"]["ram_bytes"] <= 32 * 1024


@pytest.mark.parametrize("background", ["sky", "clutter"])
def test_cortex_m4_at_21_by_21(darter, background):
    profile = darter("profile", *SMALL, "--set", "prey.diameter_m=0.08", "--background", background)
    assert profile["instructions"]["network"] > 0
    assert profile["instructions"]["max"] <= 10_000
    assert profile["memory"]["flash_bytes"] <= 32 * 1024
    assert profile["memory"]["ram_bytes"] <= 8 * 1024


def test_cortex_m0_takes_under_half_a_frame(darter):
    profile = darter(
        "profile", "--target", "emu:rp2040", "--background", "clutter", "--frames", 300
    )
    assert profile["cycles"]["max"] <= 0.0025 * 125e6
