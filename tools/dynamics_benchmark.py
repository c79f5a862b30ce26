"""Gradient matching beside the same process model trained through Diffrax's ODE solver.

Both see the first two thirds of a table and share the prior that cross-validation chose there.
Times are CPU seconds. Needs jax, optax and diffrax.
"""

import time
from dataclasses import replace
from pathlib import Path

import click
import diffrax
import jax
import jax.numpy as jnp
import numpy as np
import optax

from darter.dynamics import forecast, process
from darter.dynamics.analysis import analyse
from darter.dynamics.model import Matcher, observe
from darter.dynamics.reading import read_series
from darter.dynamics.series import Scale

jax.config.update("jax_enable_x64", True)

STEPS = 500
SEGMENT = 4  # intervals, in multiple shooting


def timed(work, *arguments):
    start = time.process_time()
    return work(*arguments), time.process_time() - start


def match(series, scale, widths, seed):
    """One fit: an observer and a process network for every series."""
    rng = np.random.default_rng(seed)
    observed = observe(series, scale, 0, rng)
    matcher = Matcher(observed, scale, np.arange(len(widths)))
    return matcher.model([matcher.train(i, w, 1, rng) for i, w in enumerate(widths)])


def solver_trainer(model, times, levels, widths, length):
    """A compiled function from anchors to parameters. It solves the ODE over segments of `length`
    intervals, whose starting states it learns too, and maximizes the same kind of posterior."""
    count = levels.shape[1]
    rows = np.arange(0, len(times) - length, length)[:, None] + np.arange(length + 1)
    priors = np.array([width.by_parameter(count) for width in widths])

    def rates(_, level, parameters):
        bounded = jnp.clip(level, model.lowest - 2, model.highest + 0.3)
        x = (jnp.exp(bounded) - model.mean) / model.deviation
        bias, slope, output, hidden = jnp.split(
            parameters, np.cumsum([1, count, process.UNITS]), axis=1
        )
        exponents = jnp.minimum(hidden.reshape(count, -1, count) @ x, 12)
        y = bias[:, 0] + slope @ x + (output * (jnp.expm1(exponents) - exponents)).sum(axis=1)
        return model.rate_mean + model.rate_deviation * y

    def path(parameters, start, at):
        return diffrax.diffeqsolve(
            *(diffrax.ODETerm(rates), diffrax.Tsit5(), at[0], at[-1], at[1] - at[0], start),
            args=parameters,
            saveat=diffrax.SaveAt(ts=at),
            max_steps=2 * length,
        ).ys

    def loss(free, anchors):
        parameters, starts = free
        paths = jax.vmap(path, (None, 0, 0))(parameters, starts, times[rows])
        misfit = jnp.log(((paths - levels[rows]) ** 2).mean(axis=(0, 1)) + 1e-4).sum()
        return rows.size * misfit / 2 + (((parameters - anchors) / priors) ** 2).sum() / 2

    @jax.jit
    def train(anchors):
        optimizer = optax.adam(optax.cosine_decay_schedule(0.03, STEPS))

        def step(carry, _):
            free, state = carry
            updates, state = optimizer.update(jax.grad(loss)(free, anchors), state)
            return (optax.apply_updates(free, updates), state), None

        free = anchors, jnp.array(levels[rows[:, 0]])
        return jax.lax.scan(step, (free, optimizer.init(free)), length=STEPS)[0][0][0]

    return train.lower(priors).compile(), priors


def compare(series, seeds):
    scale, first = Scale.of(series), round(len(series.times) * 2 / 3)
    early, levels = series.head(first), scale.to_levels(series.values)
    widths = [choice.widths for choice in analyse(early, held_out=0).priors]
    whole, whole_s = timed(analyse, series)

    def show(name, seconds, scores, note=""):
        errors = np.median([[s.one_step.mean(), s.free_run.mean()] for s in scores], axis=0)
        print(f"  {name:28} {seconds:7.3f} {errors[0]:9.3f} {errors[1]:9.3f}  {note}")

    def score(model):
        return forecast.score(model, levels[None, first - 1], series.times, levels, first)

    models, seconds = zip(*(timed(match, early, scale, widths, s) for s in seeds), strict=True)
    show("gradient matching, one fit", np.median(seconds), map(score, models))
    for name, length in (("single", first - 1), ("multiple", SEGMENT)):
        (train, priors), compiling = timed(
            solver_trainer, models[0], early.times, levels[:first], widths, length
        )
        fits = [
            timed(lambda anchors, train=train: np.asarray(train(anchors)), anchors)
            for anchors in (
                process.draw_anchors(priors, len(widths), np.random.default_rng(s), spread=False)
                for s in seeds
            )
        ]
        scores = [score(replace(models[0], parameters=p[:, None])) for p, _ in fits]
        seconds = np.median([s for _, s in fits])
        show(f"solver, {name} shooting", seconds, scores, f"and {compiling:.1f} s to compile")
    show("the whole analysis", whole_s, [whole.held_out])
    naive = whole.held_out.no_change.mean(), whole.held_out.training_mean.mean()
    print(f"  {'no change; the mean so far':28} {'':7} {naive[0]:9.3f} {naive[1]:9.3f}")


@click.command()
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.option("--seeds", default=3)
def main(folder, seeds):
    """FOLDER holds the population tables."""
    for name in ("HL", "AFR1", "AFR2"):
        print(f"{name:30}   CPU s  one step  free run")
        compare(read_series(folder / f"TS_{name}.csv"), range(seeds))
    bay = read_series(folder / "TS_Ushio.csv")
    print(
        f"Maizuru Bay, {bay.values.shape}: the whole analysis takes {timed(analyse, bay)[1]:.1f} s"
    )


if __name__ == "__main__":
    main()
