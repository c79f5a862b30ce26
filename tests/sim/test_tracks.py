import numpy as np
import pytest

from darter import InputError
from darter.sim.tracks import read_tracks, write_tracks


@pytest.fixture
def read(tmp_path):
    def save(text):
        (tmp_path / "tracks.csv").write_text(text)
        return read_tracks(tmp_path / "tracks.csv")

    return save


@pytest.mark.parametrize(
    "text",
    [
        "time,x,y,z\n5,1,2,3\n5.5,1.5,2,3\n",
        "Z;Y;X;T\n3;2;1;5\n3;2;1,5;5,5\n",
        "time (ms),x (mm),y (cm),z [m]\n5000,1000,200,3\n5500,1500,200,3\n",
        "time_ms,x_mm,y_mm,z_mm\n5000,1000,2000,3000\n5500,1500,2000,3000\n",
    ],
)
def test_units_and_axes(read, text):
    [track] = read(text)
    assert track.start_s == 5
    assert np.allclose(track.times, [0, 0.5])
    assert np.allclose(track.positions, [[1, -2, -3], [1.5, -2, -3]])


def test_splits_at_gaps_and_steps_backwards(read):
    times = [0, 1, 2, 3.5, 5, 9, 10, 11, 3, 4]
    tracks = read("t,x,y,z\n" + "".join(f"{t},{t},0,0\n" for t in times))
    assert [(t.start_s, len(t.times)) for t in tracks] == [(0, 5), (9, 3), (3, 2)]


@pytest.mark.parametrize("order", [range(19, -1, -1), np.random.default_rng(0).permutation(20)])
def test_rows_sorted_by_something_else_are_one_path(read, order):
    [track] = read("t,x,y,z\n" + "".join(f"{i / 10},{i},0,0\n" for i in order))
    assert track.positions[:, 0].tolist() == list(range(20))


def test_written_tracks_read_back(read, tmp_path):
    [track] = read("id,t,x,y,z\nbee,5,1,2,3\nbee,5.5,1.5,2,3\n")
    write_tracks([track], tmp_path / "new/tracks.csv")
    [again] = read_tracks(tmp_path / "new/tracks.csv")
    assert (again.name, again.start_s) == ("bee", 5)
    assert np.array_equal(again.positions, track.positions)


def test_interleaved_objects(read):
    rows = "".join(f"{t},{t},{y},0,{name}\n" for t in range(4) for y, name in enumerate("ab"))
    assert [t.positions[:, 1].tolist() for t in read("t,x,y,z,id\n" + rows)] == [[0] * 4, [-1] * 4]
    assert [t.name for t in read("t,x,y,z,id\n" + rows)] == ["a", "b"]
    with pytest.raises(InputError, match="times repeat"):
        read("t,x,y,z,who\n" + rows)


def test_motion_capture_drops_the_rig_and_the_unseen(read):
    header = "NO_OF_MARKERS\t2\nFrame\tTime\trig X\trig Y\trig Z\t X\t Y\t Z\t\n"
    rows = "".join(f"{i}\t{i / 10}\t9\t9\t9\t{100 * i}\t0\t0\n" for i in range(5))
    [ball] = read(header + rows)
    assert ball.start_s == 0.1
    assert np.allclose(ball.positions[:, 0], [0.1, 0.2, 0.3, 0.4])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("t,x,y\n0,0,0\n1,1,1\n", "no column named 'z'"),
        ("t,x,y,z\n0,0,0,0\n0.01,5,0,0\n", "500 m/s"),
        ("t,x,y,z\n0,0,0,0\n20,0.02,0,0\n", "0.001 m/s"),
        ("t,x (px),y,z\n0,0,0,0\n1,5,0,0\n", "'px'"),
        ("t,x,y,z\n1,0,0,0\n0,0,0,0\n", "rising times"),
    ],
)
def test_faults_are_named(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_real_mosquitoes(shared_data):
    tracks = read_tracks(shared_data / "tracks/mosquito_swarm.csv")
    assert len(tracks) == 36 + 44 + 1
    assert sum(len(track.times) for track in tracks) == 29999


def test_real_balls_fall_along_z(shared_data):
    tracks = read_tracks(shared_data / "tracks/thrown_balls.tsv")
    assert len(tracks) == 7
    for track in tracks[:4]:
        top = track.positions[:, 2].argmin()
        near = slice(top - 30, top + 30)
        curve = np.polyfit(track.times[near], track.positions[near, 2], 2)
        assert 2 * curve[0] == pytest.approx(9.81, abs=0.5)
