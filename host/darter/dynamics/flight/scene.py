"""Recorded tracks as a scene: who is a moth, a hornet or the lamp, and where each is when."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from darter.dynamics.flight.rules import Mask, Swarm
from darter.dynamics.flight.simulate import MAX_INSECTS
from darter.dynamics.observer import Floats, Observer, Prior, choose_prior
from darter.errors import InputError, unknown
from darter.sim.tracks import Track

HISTORY_S = 0.32  # an insect joins the scene once it has been seen for this long
MAX_SAMPLES = 2_000_000

_LEAST_SAMPLES = 8  # of a track
_SLOWEST_HZ = 10.0
_MOST_ROWS = 12_000  # insects at moments; more add time and little else
_MOST_PAIRS = 400_000


def track_speeds(track: Track) -> Floats:
    velocities = np.gradient(track.positions, track.times, axis=0)
    return np.asarray(np.linalg.norm(velocities, axis=1))


def lamp_track(place: Iterable[float]) -> Track:
    """The lamp as a file of tracks holds it: one more object, which never moves."""
    return Track(np.arange(2.0), np.array([list(place)] * 2), 0.0, "lamp")


class Cast:
    """The insects, and the lamp. A track whose name begins with "hornet" or "lamp" is one."""

    def __init__(
        self, tracks: Sequence[Track], hornet: str | None = None, lamp: Floats | None = None
    ) -> None:
        if sum(len(track.times) for track in tracks) > MAX_SAMPLES:
            raise InputError(f"a flight fit takes at most {MAX_SAMPLES:,} positions")
        names = {track.name for track in tracks}
        if hornet is not None and hornet not in names:
            raise unknown("track", hornet, sorted(names)[:20])
        lamps = [track.positions for track in tracks if track.name.lower().startswith("lamp")]
        self.lamp = np.median(np.concatenate(lamps), axis=0) if lamp is None and lamps else lamp
        self.tracks = [
            track
            for track in tracks
            if not track.name.lower().startswith("lamp")
            and len(track.times) >= _LEAST_SAMPLES
            and track.times[-1] > HISTORY_S
        ]
        self.hornets = np.array(
            [t.name == hornet or t.name.lower().startswith("hornet") for t in self.tracks], bool
        )
        if self.hornets.all():
            raise InputError(
                f"no moth is tracked for {HISTORY_S} s and {_LEAST_SAMPLES} samples without a gap"
            )
        self.interval = float(np.median(np.concatenate([np.diff(t.times) for t in self.tracks])))
        if self.interval > 1.01 / _SLOWEST_HZ:
            raise InputError(
                f"samples are {self.interval:.3g} s apart, and a fit needs {_SLOWEST_HZ:g} a "
                'second: if times are not seconds, name the unit in the header, as in "time (ms)"'
            )

    @cached_property
    def prior(self) -> Prior:
        return choose_prior([(track.times, track.positions) for track in self.tracks])


class Scene:
    """The cast at evenly spread moments. Arrays are moments × slots; `who` is the track in
    each slot, or -1."""

    def __init__(self, cast: Cast) -> None:
        self.cast = cast
        starts = np.array([track.start_s + HISTORY_S for track in cast.tracks])
        ends = np.array([track.start_s + track.times[-1] for track in cast.tracks])
        # The crowd only grows as a track starts.
        crowd = int(
            (np.arange(1, len(starts) + 1) - np.searchsorted(np.sort(ends), np.sort(starts))).max()
        )
        if crowd > MAX_INSECTS:
            raise InputError(f"{crowd} insects fly at once, and the limit is {MAX_INSECTS}")
        rows = min(_MOST_ROWS, _MOST_PAIRS // crowd)
        # Moments fall on samples, where no interpolation lets a forecast glimpse the future.
        spacing = cast.interval * np.ceil((ends - starts).sum() / rows / cast.interval)
        first = starts.min()
        ticks = [
            np.arange(np.ceil((start - first) / spacing), np.floor((end - first) / spacing) + 1)
            for start, end in zip(starts, ends, strict=True)
        ]
        all_ticks = np.unique(np.concatenate(ticks))
        self.times = first + spacing * all_ticks
        self.who = np.full((len(all_ticks), crowd + 1), -1)
        self._places = []
        filled = np.zeros(len(all_ticks), int)
        for i, own in enumerate(ticks):
            moments = np.searchsorted(all_ticks, own)
            self._places.append((moments, filled[moments]))
            self.who[self._places[-1]] = i
            filled[moments] += 1
        self.who = self.who[:, : filled.max()]
        present = self.who >= 0
        self.kinds: dict[str, Mask] = {
            "moth": present & ~cast.hornets[self.who],
            "hornet": present & cast.hornets[self.who],
        }

    def smooth(self, lags: Sequence[float]) -> Floats:
        """lags × 3 × moments × slots × 3: the observer's position, velocity and acceleration, that
        long before each moment."""
        motion = np.zeros((len(lags), 3, *self.who.shape, 3))
        rng = np.random.default_rng(0)
        for track, (moments, slots) in zip(self.cast.tracks, self._places, strict=True):
            if len(moments):
                observer = Observer(track.times, track.positions, self.cast.prior, 0, rng)
                wanted = (self.times[moments] - track.start_s - np.array(lags)[:, None]).ravel()
                times, index = np.unique(wanted.round(9), return_inverse=True)
                curves = observer(times, order=2)[:, 0, index].reshape(3, len(lags), -1, 3)
                motion[:, :, moments, slots] = curves.swapaxes(0, 1)
        return motion

    def recorded(self, back: int, horizon: float) -> tuple[Floats, Floats, Floats]:
        """From the raw samples: each insect's last position, its velocity over the `back` samples
        before that, and where it was `horizon` later, or NaN. The first two never look ahead."""
        now, velocity, later = np.zeros((3, *self.who.shape, 3))
        for track, places in zip(self.cast.tracks, self._places, strict=True):
            times, path = track.times, track.positions
            last = np.searchsorted(times, self.times[places[0]] - track.start_s + 1e-6) - 1
            earlier = np.maximum(last - back, 0)
            now[places] = path[last]
            velocity[places] = (path[last] - path[earlier]) / (times[last] - times[earlier])[
                :, None
            ]
            then = times[last] + horizon
            later[places] = np.transpose([np.interp(then, times, x, right=np.nan) for x in path.T])
        return now, velocity, later

    def swarm(self, positions: Floats, velocities: Floats, lamp: Floats) -> Swarm:
        return Swarm(positions - lamp, velocities, self.kinds)
