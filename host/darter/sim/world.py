"""Makes trials. A seed and an index fix everything about one, whoever flies it."""

from collections.abc import Callable, Sequence

import numpy as np

from darter.config import Config
from darter.errors import InputError
from darter.sim.backgrounds import list_backgrounds, surroundings
from darter.sim.encounters import place_for_hunt, place_on_course
from darter.sim.geometry import Floats, attitude
from darter.sim.paths import made_up_path, replayed_paths
from darter.sim.sensors import Sensors
from darter.sim.tracks import Track, read_tracks
from darter.sim.trial import Trial

MIXED_KINDS = ("straight", "curved", "random")
MAX_PREY = 64  # in one trial; Body.approach has a bit for each
MAX_ELEVATION = np.radians(20)  # of the first heading, above or below the horizon
_ATTEMPTS = 2000


class World:
    def __init__(
        self, config: Config, tracks_for: Callable[[int], Sequence[Track]] | None = None
    ) -> None:
        """`tracks_for` gives a seed's tracks, in place of those in `prey.file`."""
        self.config = config
        self._pictures = list_backgrounds(config.scene.background)
        self._tracks_for = tracks_for
        self._tracks = read_tracks(config.prey.file) if config.prey.file and not tracks_for else []
        steps = max(2, round(config.scene.duration_s * config.camera.fps) + 1)
        self.times = np.arange(steps, dtype=float) / config.camera.fps

    def trial(self, seed: int, index: int) -> Trial:
        flight, scenery, drops = np.random.default_rng([seed, index]).spawn(3)
        prey = self.config.prey
        tracks = self._tracks_for(seed) if self._tracks_for else self._tracks
        groups = [self._placed(flight, index + i, tracks) for i in range(1 + prey.distractors)]
        spheres = self.spheres(groups)
        dropped = np.flatnonzero(drops.random(len(spheres)) < self.config.camera.drop_rate)
        [sensors] = self.sensors(scenery, index, 1)
        return Trial(self.config, spheres, sensors, frozenset(dropped.tolist()))

    def spheres(self, groups: Sequence[Floats]) -> Floats:
        """Paths as the camera draws them, for as long as the first lasts. Unseen means no size."""
        prey, steps = self.config.prey, len(groups[0])
        padded = [
            np.pad(group, ((0, steps), (0, 0), (0, 0)), constant_values=np.nan)[:steps]
            for group in groups
        ]
        paths = np.concatenate(padded, axis=1)[:, :MAX_PREY]
        seen = ~np.isnan(paths[..., :1]) & (prey.kind != "none")
        greys = np.full(seen.shape, prey.grey)
        return np.concatenate([np.nan_to_num(paths, nan=1e6), seen * prey.diameter_m / 2, greys], 2)

    def sensors(self, rng: np.random.Generator, index: int, bodies: int) -> list[Sensors]:
        """Sensors for bodies that share one scene, seen from a direction left to chance."""
        picture = self._pictures[index // len(MIXED_KINDS) % len(self._pictures)]
        scene = surroundings(picture, 0.5 / self.config.camera.focal_px)
        view = attitude(rng.uniform(0, 2 * np.pi), rng.uniform(-MAX_ELEVATION, MAX_ELEVATION))
        return [Sensors(self.config, rng, scene, view, len(self.times)) for _ in range(bodies)]

    def _placed(self, rng: np.random.Generator, index: int, tracks: Sequence[Track]) -> Floats:
        config, prey = self.config, self.config.prey
        kind = MIXED_KINDS[index % len(MIXED_KINDS)] if prey.kind == "mixed" else prey.kind
        place = place_on_course if config.mode == "avoid" else place_for_hunt
        for _ in range(_ATTEMPTS):
            if tracks:
                paths = replayed_paths(tracks, rng, self.times, prey.swarm)
            else:
                paths = made_up_path(kind, rng, rng.uniform(*prey.speed_mps), self.times)[:, None]
            start = place(config, rng, paths[:, 0]) if len(paths) > 1 else None
            if start is not None:
                return paths + start
        raise InputError(
            f"no start lets a body at {config.body.speed_mps:g} m/s meet this prey: raise "
            "body.speed_mps or scene.duration_s, or lower prey.range_m or prey.speed_mps"
        )
