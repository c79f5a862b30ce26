import numpy as np
import pytest

from darter.errors import InputError
from darter.sim.street import CRUISE, DECISIONS, WORLDS, Fleet, expert
from darter.sim.street.scene import Kind


def finish(world, commands, streets=20):
    fleet = Fleet(world, [(7, i) for i in range(streets)])
    while fleet.driving.any():
        fleet.advance(commands(fleet))
    return fleet


@pytest.mark.parametrize("world", WORLDS)
def test_the_expert_completes_every_street(world):
    fleet = finish(world, expert, 50)
    assert set(fleet.outcomes) == {"completed"}
    assert set(fleet.decisions) == {DECISIONS}


def test_steering_straight_leaves_the_road():
    assert finish("empty", lambda fleet: np.zeros((20, 2))).outcomes.count("off_road") >= 18


def test_keeping_the_lane_hits_a_car():
    def lane_only(fleet):
        kinds, fleet.kinds = fleet.kinds, np.zeros_like(fleet.kinds)
        commands = expert(fleet)
        fleet.kinds = kinds
        return commands

    assert set(finish("traffic", lane_only).outcomes) == {"slow_car", "parked_car"}


def test_crossers_need_the_brake_and_standing_still_does_not_count():
    unbraked = finish("crossers", lambda fleet: expert(fleet) * (1, 0) + (0, CRUISE))
    assert set(unbraked.outcomes) == {"crosser"}
    assert set(finish("crossers", lambda fleet: expert(fleet) * (1, 0)).outcomes) == {"stalled"}


def test_the_bicycle_slews_and_turns_right():
    fleet = Fleet("empty", [(0,)])
    heading = fleet.heading[0]
    fleet.advance(np.array([[9.0, 0.0]]))
    assert fleet.steering[0] == pytest.approx(0.2)
    assert fleet.heading[0] - heading == pytest.approx(8 * 0.05 * np.tan(0.2) / 2.6)


def test_a_street_does_not_depend_on_its_neighbours():
    alone, among = Fleet("traffic", [(3,)]), Fleet("traffic", [(1,), (3,), (2,)])
    for _ in range(100):
        alone.advance(expert(alone))
        among.advance(expert(among))
    assert np.array_equal(alone.frames()[0], among.frames()[1])


def test_the_camera_puts_a_car_where_a_pinhole_does():
    fleet = Fleet("traffic", [(5,)])
    assert fleet.kinds[0, 0] == Kind.SLOW
    without = fleet.frames()[0]
    x, lateral = fleet.x + 14, np.array([1.75])
    fleet.obstacles[0, 0, :2] = x[0], lateral[0]
    rows, columns = np.nonzero((fleet.frames()[0] > 205) & (without < 205))
    bearing = np.arctan2(fleet.y_at(x - 2.1, lateral) - fleet.y, 14 - 2.1) - fleet.heading
    assert columns.mean() == pytest.approx(31.5 + 36 * np.tan(bearing[0]), abs=1)
    assert np.ptp(columns) + 1 == pytest.approx(36 * 1.8 / 11.9, abs=1)
    assert rows.max() == pytest.approx(9.74 + 36 * 1.35 / 11.9, abs=1)


def test_an_unknown_world_is_named():
    with pytest.raises(InputError, match="did you mean 'traffic'"):
        Fleet("trafic", [(0,)])
