"""Saved profiles, as the report draws them and as the power estimate uses them."""

import pytest


@pytest.fixture(scope="module")
def saved(darter, tmp_path_factory):
    pytest.importorskip("unicorn")
    folder = tmp_path_factory.mktemp("profiles")
    targets = {"board": "emu:stm32f405", "desktop": "desktop"}
    return folder, {
        name: darter(
            "profile", "--target", target, "--frames", 30, "--save", folder / f"profile-{name}.json"
        )
        for name, target in targets.items()
    }


def test_profiles_are_compared_with_their_basis(darter, saved):
    folder, profiles = saved
    html = darter("report", folder)["report"]
    html = (folder / html).read_text("utf-8")
    assert f"{profiles['board']['instructions']['max']:,.0f} (counted)" in html
    assert "(estimated)" in html and "(measured)" in html
    assert "profile-desktop against profile-board" in html


def test_estimate_is_time_by_current(darter, saved):
    folder, profiles = saved
    seconds = profiles["board"]["time_us"]["mean"] / 1e6
    result = darter("power", "--estimate", folder / "profile-board.json", "--idle-ma", 10)
    assert result["basis"] == "estimated"
    assert result["active_current_ma"] == pytest.approx(40, abs=0.1)
    joules = 3.3 * (0.04 * seconds + 0.01 * (0.005 - seconds))
    assert result["energy_per_frame_uj"] == pytest.approx(1e6 * joules, rel=1e-3)


def test_estimate_refuses_what_it_cannot_know(refusal, saved):
    folder, _ = saved
    assert "--active-ma" in refusal("power", "--estimate", folder / "profile-desktop.json")
    assert "too long" in refusal("power", "--estimate", folder / "profile-board.json", "--fps", 1e6)
