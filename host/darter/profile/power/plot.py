"""A trace at two scales: all of it, and its first few frames."""

from matplotlib.figure import Figure

from darter.profile.power.reading import Reading
from darter.profile.power.samples import HIGH
from darter.report import figures

_FRAMES_SHOWN = 3
_SAMPLES_SHOWN = 2000


def draw(reading: Reading) -> Figure:
    power, tally, marker = reading.power, reading.tally, reading.marker
    times, least, mean, greatest = tally.outline.curves()
    near = tally.channels[marker].close_up if marker else tally.opening
    assert near is not None
    span = _FRAMES_SHOWN / power.fps if power.fps else _SAMPLES_SHOWN * tally.interval
    near = near[(near.times <= near.times[0] + span) & (abs(near.amps) <= tally.max_amps)]
    with figures.drawing(11, 3.8) as figure:
        whole, detail = figure.subplots(1, 2, sharey=True, width_ratios=(3, 2))
        elapsed = times - times[0]
        whole.fill_between(elapsed, 1e3 * least, 1e3 * greatest, alpha=0.2, lw=0, label="range")
        whole.plot(elapsed, 1e3 * mean, color=figures.TEAL, lw=0.8, label="current")
        whole.axhline(power.mean_current_ma, color=figures.INK, ls="--", lw=1, label="mean")
        title = f"{power.mean_current_ma:.4g} mA, {power.mean_power_mw:.4g} mW ({power.basis})"
        whole.set(title=title, xlabel="time (s)", ylabel="current (mA)")
        whole.set_ylim(bottom=min(0.0, 1e3 * least.min()))

        milliseconds = 1e3 * (near.times - times[0])
        detail.step(milliseconds, 1e3 * near.amps, where="post", color=figures.TEAL, lw=1)
        if marker:
            detail.fill_between(
                milliseconds,
                near.channels[marker] >= HIGH,
                step="post",
                transform=detail.get_xaxis_transform(),
                color=figures.ORANGE,
                alpha=0.25,
                lw=0,
                label=figures.literal(f"marker {marker}"),
            )
        energy = power.energy_per_frame_uj
        detail.set(title=f"{energy:.4g} µJ a frame" if energy else "The start", xlabel="time (ms)")
        figure.legend(loc="outside lower center", ncols=4)
    return figure
