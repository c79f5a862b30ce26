import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from darter import layout
from flight.rig import GOT, ONE, STEADY, Rig, altered, plan_of

CUTS = {
    "frame": "stale_frame",
    "gyro": "stale_gyro",
    "position": "stale_position",
    "attitude": "stale_attitude",
    "enable": "no_enable",
}
ARMED = ("takeoff", "watching", "flying", "manual", "hover", "landing")
ROOMY = {"fence_m": (10, 10, 4)}


def test_it_starts_disarmed_and_an_enable_stuck_on_never_arms_it(native):
    rig = Rig(native)
    rig.tracking, rig.wish = True, (1, 1, 1, 1)
    assert rig.run(3) == ["disarmed"]
    assert rig.still


def test_arming_takes_half_a_second_of_every_input(native):
    rig = Rig(native).reach("arming")
    rig.run(0.4)
    rig.run(0.1, cut=["position"])
    assert rig.until("watching") == pytest.approx(0.5, abs=0.021)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        *[({"cut": [name]}, reason) for name, reason in CUTS.items()],
        ({"cut": ["following"]}, "not_following"),
        ({"add": ["sticks"]}, "pilot"),
    ],
)
@pytest.mark.parametrize("sole", [False, True])
def test_it_says_what_keeps_it_from_arming(native, sole, change, reason):
    rig = Rig(native, sole=sole).reach("arming")
    assert set(rig.run(2, **change)) <= {"arming", "disarmed"}
    assert (rig.reason, rig.still) == (reason, True)


@pytest.mark.parametrize(
    ("position", "reason"),
    [
        ((0, 0, -0.2), "grounded"),
        *[(p, "outside_fence") for p in [(1.6, 0, -1), (-1.6, 0, -1), (0, 1.6, -1), (0, 0, -2.1)]],
    ],
)
def test_it_does_not_arm_in_the_wrong_place(native, position, reason):
    rig = Rig(native).reach("arming")
    rig.position[:] = position
    assert (rig.run(2), rig.reason) == (["arming"], reason)


@pytest.mark.parametrize("time_us", [0, 2**32 - 50_000], ids=["early", "across the wrap"])
@pytest.mark.parametrize("state", ARMED)
@pytest.mark.parametrize("cut", [*([name] for name in CUTS), list(CUTS)], ids="+".join)
def test_each_input_cut_in_each_state_is_safe_within_100_ms(native, cut, state, time_us):
    rehearsal = Rig(native, sole=True).reach(state)
    rig = Rig(native, sole=True, time_us=time_us - rehearsal.time_us).reach(state)
    assert rig.still == (state == "watching")
    rig.run(0.1, cut=cut)
    if state == "landing":
        assert (rig.state, *rig.velocity[:2], rig.yaw_rate) == ("landing", 0, 0, 0)
        assert 0 < rig.velocity[2] < 0.34
    else:
        assert (rig.state, rig.still) == ("hover", True)
    if state in ARMED[:3]:
        assert rig.reason == CUTS[cut[0]]
    rig.until("landing", cut=cut)
    rig.until("disarmed", cut=cut)
    assert rig.still
    assert rig.position[2] > -0.06


def test_a_short_gap_in_an_input_is_ridden_through(native):
    rig = Rig(native).reach("flying")
    assert rig.run(0.06, cut=CUTS) == ["flying"]


def test_releasing_the_enable_stops_it_in_the_same_step(native):
    rig = Rig(native).reach("flying")
    rig.step(add=["release"])
    assert (rig.state, rig.reason, rig.still) == ("hover", "no_enable", True)


@pytest.mark.parametrize("gap_us", [81_000, 2**31, -1000])
def test_a_stalled_or_backward_clock_stops_it(native, gap_us):
    rig = Rig(native).reach("flying")
    rig.time_us += gap_us - rig.step_us
    rig.step()
    assert (rig.state, rig.reason, rig.still) == ("hover", "stalled", True)


def test_an_ended_flight_lands_whatever_comes_back_and_needs_a_new_enable(native):
    rig = Rig(native).reach("flying")
    rig.release()
    assert rig.until("landing") == pytest.approx(2, abs=0.03)
    assert rig.run(5) == ["landing", "disarmed"]
    rig.position[2] = -1
    assert (rig.run(2), rig.reason) == (["disarmed"], "no_enable")
    rig.release()
    assert rig.run(1) == ["arming", "watching", "flying"]


def test_lost_prey_slows_it_at_once_and_ends_the_flight_if_it_stays_lost(native):
    rig = Rig(native, plan_of(**ROOMY)).reach("flying")
    rig.tracking = False
    assert (rig.run(0.4), rig.still) == (["flying"], True)
    rig.tracking = True
    rig.run(0.2)
    assert not rig.still
    rig.tracking = False
    assert rig.until("hover") == pytest.approx(0.5, abs=0.021)
    assert (rig.reason, rig.run(9)) == ("prey_lost", ["hover", "landing", "disarmed"])


def test_a_capture_ends_in_a_gentle_stop_and_a_full_hover(native):
    rig = Rig(native, plan_of(hover_s=0.1)).reach("flying")
    rig.prey_radius = 9.7  # 40° wide is a radius of 9.77 px
    assert rig.run(0.1) == ["flying"]
    rig.prey_radius, speed = 9.8, np.linalg.norm(rig.velocity)
    rig.step()
    assert (rig.state, rig.reason) == ("hover", "capture")
    assert rig.until("landing") == pytest.approx(speed / 3 + 0.1, abs=0.04)


@pytest.mark.parametrize("state", ["takeoff", "watching", "flying"])
def test_the_time_limit_runs_from_arming(native, state):
    rig = Rig(native, plan_of(time_limit_s=3), sole=True, time_us=7_000_000).reach("takeoff")
    rig.tracking = state == "flying"
    for _ in range(139):
        rig.step()
        if state == "takeoff":
            rig.position[2] = 0  # tethered
    assert rig.state == state
    assert rig.until("hover") <= 0.04
    assert rig.reason == "time_limit"


def test_avoiding_needs_no_prey_and_knows_no_capture(native):
    rig = Rig(native, plan_of("avoid", **ROOMY))
    rig.release()
    rig.wish = (1, 0, 0, 0)
    assert rig.run(2) == ["arming", "watching", "flying"]
    assert rig.velocity[0] == 1
    rig.tracking, rig.prey_radius = True, 50
    assert rig.run(0.5) == ["flying"]


def test_being_carried_over_the_fence_ends_the_flight(native):
    rig = Rig(native).reach("flying")
    rig.position[1] = -1.55
    rig.step()
    assert (rig.state, rig.reason, rig.still) == ("hover", "outside_fence", True)


def test_it_takes_off_only_as_the_sole_commander_and_stops_at_the_height(native):
    rig = Rig(native, sole=True).reach("takeoff")
    assert rig.velocity.tolist() == [0, 0, -0.5]
    assert rig.run(4) == ["takeoff", "watching"]
    assert rig.position == pytest.approx([0, 0, -1], abs=0.03)


@pytest.mark.parametrize("state", ["watching", "flying", "hover", "landing"])
def test_sticks_disarm_a_copilot_in_the_same_step(native, state):
    rig = Rig(native).reach(state)
    rig.step(add=["sticks"])
    assert (rig.state, rig.reason, rig.still) == ("disarmed", "pilot", True)
    assert rig.run(2) == ["disarmed"]


@pytest.mark.parametrize("cut", [(), CUTS], ids=["all is well", "nothing else arrives"])
@pytest.mark.parametrize("state", ARMED)
def test_sticks_fly_a_sole_commander_in_the_vehicles_own_axes(native, state, cut):
    rig = Rig(native, sole=True).reach(state)
    rig.yaw, rig.position[:] = np.pi / 2, (0, 0, -1)
    rig.sticks = (1, 0.5, -0.5, -7)
    rig.step(add=["sticks"])
    assert (rig.state, rig.still) == ("manual", False)
    assert rig.run(0.5, add=["sticks"], cut=cut) == ["manual"]
    assert [*rig.velocity, rig.yaw_rate] == pytest.approx([-0.25, 0.5, -0.25, -1], abs=1e-3)
    rig.run(0.1)
    assert (rig.state, rig.reason, rig.still) == ("hover", "pilot", True)


@pytest.mark.parametrize("state", ARMED)
def test_it_lets_go_when_the_vehicle_stops_following(native, state):
    rig = Rig(native, sole=True).reach(state)
    reason = "not_following" if rig.reason == "none" else rig.reason
    rig.step(cut=["following"])
    assert (rig.state, rig.reason, rig.still) == ("disarmed", reason, True)


@pytest.mark.parametrize(
    "fields",
    [
        {"speed": 3 * ONE + 1},
        {"speed": 0},
        {"acceleration": 6 * ONE + 1},
        {"yaw_rate": 6 * ONE + 1},
        {"response": ONE // 20},
        {"margin": ONE // 20},
        {"fence": (10 * ONE + 1, ONE, 2 * ONE)},
        {"fence": (ONE, 10 * ONE + 1, 2 * ONE)},
        {"fence": (ONE, ONE, 10 * ONE + 1)},
        {"fence": (ONE // 4, ONE, 2 * ONE)},
        {"centre": (21 * ONE, 0)},
        {"centre": (0, -21 * ONE)},
        {"takeoff": 2 * ONE},
        {"time_limit_us": 120_000_001},
        {"lost_us": 2_000_001},
        {"hover_us": 10_000_001},
        {"focal_length": 0},
        {"axis_x": -1},
        {"axis_y": -1},
        {"enable_channel": 3},
    ],
    ids=str,
)
def test_a_plan_edited_beyond_the_bounds_never_arms(native, fields):
    rig = Rig(native, altered(plan_of(), **fields))
    rig.release()
    assert (rig.allowed, rig.run(1), rig.reason) == (False, ["disarmed"], "plan_refused")


def test_a_plan_at_the_bounds_is_allowed(native):
    limits = {"speed_mps": 3, "acceleration_mps2": 6, "yaw_rate": 6, "fence_m": (10, 10, 10)}
    limits |= {"time_limit_s": 120, "lost_s": 2, "hover_s": 10, "margin_m": 0.1, "response_s": 0.1}
    assert Rig(native, plan_of(**limits)).allowed


def test_it_comes_back_from_the_margin_slowly(native):
    rig = Rig(native).reach("flying")
    rig.position[0], rig.wish = 1.45, (1, 0, 0, 0)
    rig.run(0.3)
    assert -0.25 <= rig.velocity[0] < -0.1


wishes = st.tuples(*[st.floats(-4, 4) | st.sampled_from([-32768, 0, 32767])] * 4)
guards = st.fixed_dictionaries(
    {
        "speed_mps": st.floats(0.2, 3),
        "acceleration_mps2": st.floats(0.5, 6),
        "yaw_rate": st.floats(0.1, 6),
        "response_s": st.floats(0.1, 0.6),
        "fence_m": st.tuples(st.floats(0.6, 10), st.floats(0.6, 10), st.floats(1.3, 10)),
        "centre_m": st.tuples(st.floats(-20, 20), st.floats(-20, 20)),
    }
)


@example(
    {
        "speed_mps": 2,
        "acceleration_mps2": 6,
        "yaw_rate": 1,
        "response_s": 0.55,
        "fence_m": (4, 1, 2),
        "centre_m": (0, 0),
    },
    [((2, 0, 0, 0), 200)],
)
@given(guards, st.lists(st.tuples(wishes, st.integers(1, 120)), min_size=2, max_size=5))
def test_no_wish_passes_a_cap_or_takes_a_late_vehicle_over_the_fence(native, guard, legs):
    rig = Rig(native, plan_of(**guard), late_s=guard["response_s"])
    rig.position[:2] = guard["centre_m"]
    rig.reach("watching").tracking = True
    middle = np.array([*guard["centre_m"], -guard["fence_m"][2] / 2])
    for rig.wish, steps in legs:
        for _ in range(steps):
            before = rig.velocity
            rig.step()
            assert rig.state == "flying"
            assert np.linalg.norm(rig.velocity) <= guard["speed_mps"]
            assert abs(rig.yaw_rate) <= guard["yaw_rate"]
            # A setpoint resolves 0.25 mm/s near the fence.
            assert np.linalg.norm(rig.velocity - before) <= guard["acceleration_mps2"] * 0.02 + 2e-3
            assert np.all(abs(rig.position - middle) < np.divide(guard["fence_m"], 2))


def test_it_uses_the_room_that_the_fence_leaves(native):
    rig = Rig(native, plan_of(**ROOMY), late_s=0.2).reach("flying")
    rig.wish = (9, 0, 0, 0)
    rig.run(1)
    assert rig.velocity == pytest.approx([1.5, 0, 0], abs=2e-3)
    rig.run(6)
    assert rig.position[0] == pytest.approx(4.75, abs=0.02)


@given(
    st.booleans(),
    st.sampled_from(["disarmed", "arming", "watching", "flying", "hover"]),
    st.lists(
        st.tuples(st.sets(st.sampled_from(list(GOT)), max_size=2), st.integers(1, 30)), max_size=8
    ),
)
def test_in_any_history_it_moves_only_on_fresh_inputs_or_to_land(native, sole, state, spells):
    rig = Rig(native, sole=sole).reach(state)
    rig.tracking, rig.wish, rig.sticks = True, (1, 1, -1, 1), (1, 0, 0, 0)
    last_us = dict.fromkeys(CUTS, rig.time_us) | {"sticks": -(10**9)}
    for toggled, steps in spells:
        got = set(STEADY) ^ toggled
        for _ in range(steps):
            rig.step(cut=toggled & set(STEADY), add=got)
            last_us |= dict.fromkeys(got, rig.time_us)
            fresh = {name for name, time_us in last_us.items() if rig.time_us - time_us < 100_000}
            if "sticks" in got:
                assert rig.state in ("manual", "disarmed", "arming")
            if rig.state == "landing":
                assert not rig.velocity[:2].any() and rig.velocity[2] >= 0
            elif rig.state == "manual":
                assert sole and "sticks" in fresh
            elif not rig.still:
                assert fresh >= set(CUTS) and "following" in got and "release" not in got


def test_the_stale_limit_and_the_longest_step_add_up_to_100_ms():
    assert layout.constant("DARTER_STALE_US") + 20_000 <= 100_000
