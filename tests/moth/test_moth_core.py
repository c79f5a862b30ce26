"""The C brain, against its float reference and on tables and memories that are wrong."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from darter import brains, layout
from darter._core import Core
from darter.brains.moth import Moth, reference, weights
from darter.brains.moth.anatomy import Anatomy
from darter.brains.moth.design import PRESETS
from darter.errors import InputError
from darter.tables import Tables
from moth.figures_and_odours import figures, odours

IMAGES, LABELS = figures(2, seed=0)


def senses(count, label=None):
    rows = np.zeros(count, layout.struct("darter_sense"))
    if label is not None:
        rows["flags"], rows["label"] = layout.constant("DARTER_SENSE_LABEL"), label
    return rows.view(np.uint8).reshape(count, -1)


def reference_rates(design, image, view):
    if design.front == "edges":
        return reference.lobe(design, reference.edges(reference.gaze(image.astype(float), view)))
    corners = weights.patches()[:, None] + [0, 1, 28, 29]
    return reference.lobe(design, image.ravel()[corners].sum(axis=1).astype(float))


@pytest.mark.parametrize("preset", ["digits", "published"])
def test_every_layer_follows_the_float_reference(preset):
    design, views = PRESETS[preset], weights.views(PRESETS[preset].jitter)
    moth = Moth.naive(IMAGES, design, seed=3)
    moth.learn(IMAGES[::5], LABELS[::5])
    taught = [
        reference.kenyon(design, reference_rates(design, image, view), design.active_learning, 3)
        for image in IMAGES[::5]
        for view in views
    ]
    traces = moth.trace(IMAGES)
    for i, image in enumerate(IMAGES):
        rates = reference_rates(design, image, views[0])
        assert np.abs((traces.rates[i] - 128.0) / 128 - rates).mean() < 0.015
        fired = reference.kenyon(design, rates, design.active, 3)
        assert traces.fired[i] @ fired > 0.9 * fired.sum()
        assert traces.fired[i].mean() == pytest.approx(design.active, rel=0.2)
        assert traces.scores[i, 0] == pytest.approx(
            reference.score(design, taught, fired), abs=0.04
        )


@given(st.integers(-4, 4), st.integers(-4, 4), st.booleans(), st.sampled_from([1, 3]))
def test_place_polarity_and_contrast_do_not_matter(dx, dy, inverted, fading):
    images, labels = figures(1, seed=1, shape=(30, 40), wobble=0)
    moved = np.roll(images, (dy, dx), axis=(1, 2)) // fading
    outputs = Moth.taught(images, labels).respond(255 - moved if inverted else moved)
    assert outputs.winners.tolist() == list(range(5))
    assert outputs.scores.diagonal().min() > 0.75


def test_a_noisy_grey_background_is_ignored():
    images, labels = figures(10, seed=2)
    noisy = 180 - images // 2 + np.random.default_rng(0).normal(0, 6, images.shape)
    assert Moth.taught(IMAGES, LABELS).recall(noisy) == labels.tolist()


@pytest.mark.parametrize("level", [0, 255])
def test_a_blank_image_is_nothing_and_teaches_nothing(level):
    moth, blank = Moth.taught(IMAGES, LABELS), np.full((1, 28, 28), level, np.uint8)
    before = moth.tables.block
    moth.learn(blank, ["ring"])
    assert moth.recall(blank) == [None]
    assert moth.tables.block == before


def test_recall_and_labels_without_a_readout_change_nothing():
    core = Core(Moth.taught(IMAGES, LABELS).tables.block)
    before, inputs = core.learned.copy(), IMAGES.reshape(10, -1)
    recalled = core.run_raw(senses(10), inputs)
    assert np.array_equal(core.run_raw(senses(10, label=10), inputs), recalled)
    assert np.array_equal(core.learned, before)


def test_the_answer_is_given_before_the_label_is_used():
    tables = Moth.naive(IMAGES, "digits").tables
    outputs = Core(tables.block).run_raw(senses(2, label=7), brains.encode(tables, IMAGES[[0, 0]]))
    columns = brains.decode(tables, outputs)
    assert columns["winner"].tolist() == [-1, 7]
    assert columns["score_7"][0] == 0 < columns["score_7"][1]


def test_long_teaching_neither_wraps_nor_sets_hard():
    samples, _ = odours(1, seed=0)
    moth = Moth.naive(samples, "odour")
    moth.learn(samples[[0] * 1000], "a" * 1000)
    assert moth.respond(samples[:1]).scores[0, 0] > 0.98
    moth.learn(samples[[1] * 1000], "a" * 1000)
    fresh = Moth.naive(samples, "odour")
    fresh.learn(samples[[1]], "a")
    assert moth.respond(samples).scores == pytest.approx(fresh.respond(samples).scores, abs=0.06)


@given(st.data(), st.sampled_from([(2, 2), (3, 64), (64, 64)]))
def test_extreme_images_and_any_memory_give_scores_in_range(data, shape):
    images = data.draw(arrays(np.uint8, (2, *shape), elements=st.sampled_from([0, 1, 255])))
    tables = Moth.naive(images, replace(PRESETS["digits"], cells=61)).tables
    core = Core(tables.block)
    core.learned[:] = data.draw(arrays(np.uint8, len(core.learned)))
    columns = brains.decode(tables, core.run_raw(senses(2, label=0), images.reshape(2, -1)))
    assert all(-1 <= winner < 10 for winner in columns.pop("winner"))
    assert max(scores.max() for scores in columns.values()) <= 1


def steep(name):
    return {"view": {name: [4097] * 9}}


@pytest.mark.parametrize(
    ("preset", "changes"),
    [("digits", {field: 0}) for field in ("glomeruli", "active", "active_learning", "views")]
    + [("digits", {field: 65535}) for field in ("glomeruli", "tonic_level", "inhibition", "cells")]
    + [("digits", {field: 300}) for field in ("lowest_rate", "classes", "growth", "decay", "views")]
    + [("digits", {"fan_in": value}) for value in (0, 11, 17)]
    + [("digits", {side: value}) for side in ("width", "height") for value in (1, 65)]
    + [("digits", steep(name)) for name in ("xu", "xv", "yu", "yv")]
    + [
        ("digits", {"front": 3}),
        ("digits", {"glomeruli": 289}),
        ("digits", {"active": 2049}),
        ("digits", {"classes": 4}),
        ("published", {"height": 20}),
        ("published", {"glomeruli": 129}),
        ("published", {"width": 1}),
        ("odour", {"width": 785}),
        ("odour", {"width": 0}),
        ("odour", {"width": 700, "glomeruli": 700}),
    ],
)
def test_unsafe_tables_are_refused(preset, changes):
    anatomy = Anatomy.of(Moth.taught(IMAGES, LABELS, preset).tables)
    with pytest.raises(InputError, match="outside the brain's limits"):
        anatomy.changed(**changes).tables()


@pytest.mark.parametrize("length", [0, 8, 700, -1])
def test_truncated_tables_are_refused(length):
    with pytest.raises(InputError, match="outside the brain's limits"):
        Tables.wrap("moth", 1, Moth.taught(IMAGES, LABELS).tables.body[:length])
