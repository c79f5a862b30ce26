"""The companion's side of the conversation, with pymavlink on the other."""

import ctypes
import math
import re

import pytest

from darter import layout
from flight.autopilot import FAMILIES, Autopilot, mavlink
from flight.rig import ONE, REASONS, STATES, altered, memory, plan_of

STEP_S = 0.005
STILL = (0, 0, 0, 0)


class Wire:
    def __init__(self, native, family="px4", plan=None):
        self.native, self.companion, self.autopilot = native, memory(), Autopilot(family)
        native.darter_companion_start(self.companion, plan or plan_of(fence_m=(10, 10, 4)))
        self.command = {"tracking": 1, "prey_x": 31.5 * 256, "prey_y": 31.5 * 256}
        self.other_traffic = b""

    def run(self, seconds):
        """Gives the time at which it began."""
        autopilot, start_s = self.autopilot, self.autopilot.time_s
        output = ctypes.create_string_buffer(layout.constant("DARTER_COMPANION_OUTPUT_BYTES"))
        command = layout.pack("darter_command", self.command)
        for _ in range(round(seconds / STEP_S)):
            data = self.other_traffic + autopilot.advance(STEP_S)
            self.native.darter_companion_receive(self.companion, data, ctypes.c_size_t(len(data)))
            self.native.see(self.companion, command)
            time_us = round(autopilot.time_s * 1e6)
            length = self.native.darter_companion_step(self.companion, time_us, output)
            autopilot.receive(output.raw[:length])
        return start_s

    def hand_over(self):
        """What the pilot does: the switch, and then the mode."""
        self.run(1.3)
        self.autopilot.switch(True)
        self.run(0.6)
        self.autopilot.mode = self.autopilot.guided
        self.run(2.5)
        return self.autopilot


@pytest.fixture(params=FAMILIES)
def wire(native, request):
    return Wire(native, request.param)


def test_it_introduces_itself_and_asks_once_for_its_streams(wire):
    wire.run(3.1)
    autopilot = wire.autopilot
    assert autopilot.intervals_s == {
        "HEARTBEAT": 0.1,
        "SYS_STATUS": 0.1,
        "ATTITUDE": 0.01,
        "LOCAL_POSITION_NED": 0.02,
        "RC_CHANNELS": 0.02,
    }
    assert len(autopilot.messages("COMMAND_LONG")) == 5
    assert autopilot.setpoints() == []
    first, _, _ = autopilot.messages("HEARTBEAT")
    assert first.type == mavlink.MAV_TYPE_ONBOARD_CONTROLLER
    assert first.get_srcComponent() == mavlink.MAV_COMP_ID_ONBOARD_COMPUTER


def test_zeros_stream_before_the_pilot_selects_the_mode(wire):
    wire.run(1.3)
    wire.autopilot.switch(True)
    wire.run(1)
    assert set(wire.autopilot.setpoints()) == {STILL}
    assert len(wire.autopilot.setpoints()) > 90
    assert wire.autopilot.notices[-1] == "darter arming: not following"


def test_setpoints_are_velocity_and_yaw_rate_in_north_east_down(wire):
    wire.autopilot.attitude[2] = math.pi / 2
    autopilot = wire.hand_over()
    assert autopilot.setpoints()[-1] == pytest.approx((0, 1.5, 0, 0), abs=0.01)
    wire.command |= {"yaw_rate": ONE, "pitch_rate": ONE, "prey_x": 40 * 256}
    wire.run(0.2)
    north, east, down, yaw_rate = autopilot.setpoints()[-1]
    assert north < -0.1 and east > 1 and down < -0.1 and yaw_rate > 0.1
    target = autopilot.messages("SET_POSITION_TARGET_LOCAL_NED")[-1]
    ignored = ("X", "Y", "Z", "AX", "AY", "AZ", "YAW")
    bits = [getattr(mavlink, f"POSITION_TARGET_TYPEMASK_{name}_IGNORE") for name in ignored]
    assert (target.type_mask, target.coordinate_frame) == (sum(bits), mavlink.MAV_FRAME_LOCAL_NED)
    assert (target.target_system, target.target_component) == (7, 1)


@pytest.mark.parametrize(
    ("stream", "reason"),
    [
        ("ATTITUDE", "stale attitude"),
        ("LOCAL_POSITION_NED", "stale position"),
        ("RC_CHANNELS", "no enable"),
    ],
)
def test_a_cut_stream_stops_it_within_100_ms_and_it_then_asks_to_land(wire, stream, reason):
    autopilot = wire.hand_over()
    autopilot.muted = {stream}
    cut_s = wire.run(2)
    assert set(autopilot.setpoints(cut_s + 0.09)) == {STILL}
    assert autopilot.notices[-1] == f"darter hover: {reason}"
    wire.run(0.5)
    assert (autopilot.mode, autopilot.notices[-1]) == ("LAND", f"darter disarmed: {reason}")
    assert autopilot.setpoints(wire.run(0.5)) == []


def test_with_nothing_coming_back_it_lands_by_setpoints(wire):
    autopilot = wire.hand_over()
    autopilot.muted = set(autopilot.intervals_s)
    wire.run(3)
    assert autopilot.setpoints()[-1] == pytest.approx((0, 0, 1 / 3, 0), abs=1e-3)


def test_if_landing_is_refused_it_descends_and_keeps_asking(wire):
    autopilot = wire.hand_over()
    autopilot.obeys_commands = False
    autopilot.switch(False)
    wire.run(5.5)
    assert autopilot.position[2] == pytest.approx(0, abs=0.06)
    landed_s = wire.run(0.5)
    assert set(autopilot.setpoints(landed_s)) == {STILL}
    asked = {order.command for order in autopilot.messages("COMMAND_LONG", landed_s)}
    assert asked == {mavlink.MAV_CMD_NAV_LAND}


@pytest.mark.parametrize("stick", range(4))
def test_a_stick_stops_it_and_gives_the_vehicle_back(wire, stick):
    autopilot = wire.hand_over()
    autopilot.channels[stick] += 40
    wire.run(0.1)
    assert autopilot.notices[-1] == "darter flying"
    autopilot.channels[stick] += 40
    moved_s = wire.run(0.3)
    assert set(autopilot.setpoints(moved_s + 0.02)) == {STILL}
    assert (autopilot.mode, autopilot.notices[-1]) == (autopilot.piloted, "darter disarmed: pilot")
    autopilot.mode = autopilot.guided
    assert autopilot.setpoints(wire.run(1)) == []


def test_it_never_undoes_a_mode_that_the_pilot_chose(wire):
    autopilot = wire.hand_over()
    autopilot.due_s["HEARTBEAT"] = autopilot.time_s + 0.9
    autopilot.mode, autopilot.channels[0] = "ACRO", 1900
    wire.run(2)
    assert autopilot.mode == "ACRO"


@pytest.mark.parametrize(
    "fault",
    [
        {"radio_sound": False},
        {"channel_count": 6},
        {"channels": [1500] * 4 + [65535] * 14},
        {"muted": {"HEARTBEAT"}},
        {"muted": {"SYS_STATUS"}},
    ],
    ids=lambda fault: str(fault)[:30],
)
def test_an_enable_that_cannot_be_trusted_ends_the_flight(wire, fault):
    autopilot = wire.hand_over()
    vars(autopilot).update(fault)
    wire.run(1.7 if "muted" in fault else 0.2)
    assert (autopilot.notices[-1], autopilot.setpoints()[-1]) == ("darter hover: no enable", STILL)


@pytest.mark.parametrize("fault", [{"armed": False}, {"status": mavlink.MAV_STATE_CRITICAL}])
def test_it_leaves_a_disarmed_or_failing_autopilot_alone(wire, fault):
    autopilot = wire.hand_over()
    vars(autopilot).update(fault)
    wire.run(0.11)
    assert autopilot.notices[-1] == "darter disarmed: not following"
    assert autopilot.setpoints(wire.run(0.5)) == []


def test_a_position_that_is_not_a_number_is_a_missing_one(wire):
    autopilot = wire.hand_over()
    autopilot.position[1] = math.nan
    wire.run(0.1)
    assert autopilot.notices[-1] == "darter hover: stale position"


@pytest.mark.parametrize(("system", "component"), [(8, 1), (7, 190)])
def test_nobody_else_on_the_wire_can_hold_the_enable(wire, system, component):
    autopilot = wire.hand_over()
    stranger = mavlink.MAVLink(None, system, component)
    wire.other_traffic = autopilot.message("RC_CHANNELS").pack(stranger)
    wire.other_traffic += autopilot.link.statustext_encode(6, b"hello").pack(autopilot.link)
    autopilot.muted = {"RC_CHANNELS"}
    wire.run(0.1)
    assert autopilot.notices[-1] == "darter hover: no enable"


@pytest.mark.parametrize(
    "vehicle",
    [
        {"type": mavlink.MAV_TYPE_FIXED_WING},
        {"type": mavlink.MAV_TYPE_VTOL_TILTROTOR},
        {"kind": mavlink.MAV_AUTOPILOT_GENERIC},
    ],
)
def test_it_talks_only_to_multirotors_whose_modes_it_knows(native, vehicle):
    wire = Wire(native)
    vars(wire.autopilot).update(vehicle)
    wire.autopilot.intervals_s["ATTITUDE"] = 0.1
    assert wire.hand_over().heard == []


def test_a_refused_plan_is_reported_and_never_flown(native):
    wire = Wire(native, plan=altered(plan_of(), speed=4 * ONE))
    wire.autopilot.type = mavlink.MAV_TYPE_HEXAROTOR
    autopilot = wire.hand_over()
    assert (autopilot.notices, autopilot.setpoints()) == (["darter disarmed: plan refused"], [])


def test_notices_name_every_state_and_reason_in_order():
    source = (layout.FIRMWARE / "core/flight/companion.c").read_text()
    states, reasons = (
        re.findall(r'"(.*?)"', s) for s in re.findall(r"_names\[\] = {([^}]*)", source)
    )
    assert states == list(STATES.values())
    assert reasons[1:] == [reason.replace("_", " ") for reason in REASONS.values()][1:]
