"""A stand-in for PX4 or ArduPilot, which speaks through pymavlink alone."""

import numpy as np
import pytest

mavlink = pytest.importorskip("pymavlink.dialects.v20.ardupilotmega")
mavutil = pytest.importorskip("pymavlink.mavutil")

COPTER_MODES = {name: number for number, name in mavutil.mode_mapping_acm.items()}
PX4_MODES = {name: main << 16 | sub << 24 for name, (_, main, sub) in mavutil.px4_map.items()}
FAMILIES = {
    "px4": (mavlink.MAV_AUTOPILOT_PX4, PX4_MODES, "POSCTL", "OFFBOARD"),
    "ardupilot": (mavlink.MAV_AUTOPILOT_ARDUPILOTMEGA, COPTER_MODES, "LOITER", "GUIDED"),
}


class Autopilot:
    """Hovers under its pilot, and sends only a heartbeat until it is asked for more."""

    def __init__(self, family="px4", system=7):
        self.kind, self.modes, self.piloted, self.guided = FAMILIES[family]
        self.mode, self.type = self.piloted, mavlink.MAV_TYPE_QUADROTOR
        self.link = mavlink.MAVLink(None, system, mavlink.MAV_COMP_ID_AUTOPILOT1)
        self.position, self.attitude = np.array([0.0, 0.0, -1.0]), np.zeros(3)
        self.velocity, self.yaw_rate = np.zeros(3), 0.0
        self.channels, self.channel_count = [1500] * 4 + [1000] * 14, 16
        self.radio_sound = self.armed = self.obeys_commands = True
        self.status = mavlink.MAV_STATE_ACTIVE
        self.intervals_s, self.due_s, self.muted = {"HEARTBEAT": 1.0}, {}, set()
        self.time_s, self.heard = 0.0, []

    def switch(self, on):
        self.channels[7] = 1900 if on else 1100

    def message(self, name):
        link, time_ms = self.link, round(self.time_s * 1000)
        if name == "HEARTBEAT":
            flags = 1 | mavlink.MAV_MODE_FLAG_SAFETY_ARMED * self.armed
            mode = self.modes[self.mode]
            return link.heartbeat_encode(self.type, self.kind, flags, mode, self.status)
        if name == "SYS_STATUS":
            radio = mavlink.MAV_SYS_STATUS_SENSOR_RC_RECEIVER
            return link.sys_status_encode(radio, radio, radio * self.radio_sound, *[1] * 10)
        if name == "ATTITUDE":
            return link.attitude_encode(time_ms, *self.attitude, 0, 0, self.yaw_rate)
        if name == "LOCAL_POSITION_NED":
            return link.local_position_ned_encode(time_ms, *self.position, *self.velocity)
        return link.rc_channels_encode(time_ms, self.channel_count, *self.channels, 200)

    def advance(self, seconds):
        """Flies on, and gives the bytes that it sends meanwhile."""
        self.time_s += seconds
        if self.mode != self.guided:
            self.velocity, self.yaw_rate = np.zeros(3), 0.0
        self.position += self.velocity * seconds
        self.attitude[2] += self.yaw_rate * seconds
        sent = b""
        for name, interval_s in self.intervals_s.items():
            if self.time_s >= self.due_s.get(name, 0) - 1e-9 and name not in self.muted:
                self.due_s[name] = self.time_s + interval_s
                sent += self.message(name).pack(self.link)
        return sent

    def receive(self, data):
        """pymavlink raises on any byte that is not part of a sound message."""
        for message in self.link.parse_buffer(data) or []:
            self.heard.append((self.time_s, message))
            if message.get_type() == "SET_POSITION_TARGET_LOCAL_NED":
                self.velocity = np.array([message.vx, message.vy, message.vz])
                self.yaw_rate = message.yaw_rate
            elif message.get_type() == "COMMAND_LONG":
                self.obey(message)

    def obey(self, order):
        assert (order.target_system, order.target_component) == (self.link.srcSystem, 1)
        if order.command == mavlink.MAV_CMD_SET_MESSAGE_INTERVAL:
            self.intervals_s[mavlink.mavlink_map[int(order.param1)].msgname] = order.param2 / 1e6
        elif order.command == mavlink.MAV_CMD_NAV_LAND:
            self.mode = "LAND" if self.obeys_commands else self.mode
        else:
            assert (order.command, order.param1) == (mavlink.MAV_CMD_DO_SET_MODE, 1)
            number = int(order.param2) << 16 * (self.kind == mavlink.MAV_AUTOPILOT_PX4)
            [name] = [name for name, value in self.modes.items() if value == number]
            self.mode = name if self.obeys_commands else self.mode

    def messages(self, name, since_s=-1.0):
        return [m for time_s, m in self.heard if m.get_type() == name and time_s > since_s]

    def setpoints(self, since_s=-1.0):
        targets = self.messages("SET_POSITION_TARGET_LOCAL_NED", since_s)
        return [(m.vx, m.vy, m.vz, m.yaw_rate) for m in targets]

    @property
    def notices(self):
        return [message.text for message in self.messages("STATUSTEXT")]
