"""The pair-counting kernel against a slow, obvious oracle."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from sklearn_aucmlp.metrics import auc_errors, auc_score, binned_auc


def pairwise(y, score, weight=None):
    """Return the AUC and the row errors by looking at every pair."""
    weight = np.ones(len(y)) if weight is None else weight
    positive, negative = score[y == 1, None], score[y == 0]
    misranked = (positive < negative) + 0.5 * (positive == negative)
    errors = np.empty(len(y))
    errors[y == 1] = np.average(misranked, axis=1, weights=weight[y == 0])
    errors[y == 0] = np.average(misranked, axis=0, weights=weight[y == 1])
    return 1 - np.average(errors[y == 1], weights=weight[y == 1]), errors


def sometimes(rng, z, share, values):
    return np.where(rng.random(len(z)) < share, rng.choice(values, len(z)), z)


SHAPES = {
    "logits": lambda rng, z: z,
    "float32": lambda rng, z: z.astype(np.float32),
    "float16": lambda rng, z: z.astype(np.float16),
    "long double": lambda rng, z: 1 + z.astype(np.longdouble) * 1e-17,
    "five values": lambda rng, z: np.clip(np.round(z), -2, 2),
    "rounded": lambda rng, z: np.round(z, 2),
    "constant": lambda rng, z: np.full(len(z), 0.3),
    "signed zeros": lambda rng, z: np.where(z > 0, 0.0, -0.0),
    "mostly zero": lambda rng, z: sometimes(rng, z, 0.99, [0.0, -0.0]),
    "piled": lambda rng, z: np.where(z > 0, 1 - 1e-12 * expit(-z), 1e-12 * expit(z)),
    "outliers": lambda rng, z: sometimes(rng, z, 0.01, [1e300, 1.7e308, -1.7e308]),
    "infinities": lambda rng, z: sometimes(rng, z, 0.2, [np.inf, -np.inf]),
    "600 decades": lambda rng, z: 10 ** (600 * expit(z) - 300),
    "signed decades": lambda rng, z: np.sign(z) * 10 ** rng.uniform(-300, 300, len(z)),
    "denormals": lambda rng, z: z * 1e-320,
    "huge integers": lambda rng, z: 2**60 + (100 * z).astype(np.int64),
    "wide integers": lambda rng, z: (
        np.sign(z).astype(int) * 2**62 + (9 * z).astype(int)
    ),
    "unsigned": lambda rng, z: np.uint64(2**64 - 1) - (9 * expit(-z)).astype(np.uint64),
    "bool": lambda rng, z: z > 0,
}


def make_ranking(seed, n_rows, shape, prevalence):
    rng = np.random.default_rng(seed)
    y = (rng.random(n_rows) < prevalence).astype(int)
    y[:2] = 0, 1
    weight = rng.integers(0, 4, n_rows).astype(float)
    weight[:2] = 1
    return y, SHAPES[shape](rng, rng.normal(size=n_rows) + y), weight


@st.composite
def any_floats(draw):
    row = st.tuples(st.integers(0, 1), st.floats(allow_nan=False), st.integers(1, 3))
    y, score, weight = map(np.array, zip(*draw(st.lists(row, min_size=2)), strict=True))
    y[:2] = 0, 1
    return y, score, weight


# The sizes lie on both sides of the switch from direct lookup to bins.
rankings = any_floats() | st.builds(
    make_ranking,
    st.integers(0, 2**32),
    st.integers(2, 600) | st.integers(4090, 5200),
    st.sampled_from(list(SHAPES)),
    st.sampled_from([0.002, 0.1, 0.5, 0.95]),
)
tolerances = st.sampled_from([0.0, 1e-6, 1e-4, 1e-3, 0.05])


@given(rankings, st.booleans())
def test_exact_results_equal_the_pairwise_oracle(ranking, weighted):
    y, score, weight = ranking
    weight = weight if weighted else None
    auc, errors = pairwise(y, score, weight)
    assert auc_score(y, score, sample_weight=weight) == pytest.approx(auc, abs=1e-12)
    assert_allclose(auc_errors(y, score, sample_weight=weight), errors, atol=1e-12)


@given(rankings, tolerances, st.booleans())
def test_bounds_contain_the_exact_auc(ranking, tol, weighted):
    y, score, weight = ranking
    weight = weight if weighted else None
    exact = auc_score(y, score, sample_weight=weight)
    auc, lower, upper = binned_auc(y, score, sample_weight=weight, tol=tol)
    assert 0 <= lower <= exact <= upper <= 1
    assert max(auc - lower, upper - auc) <= tol + 1e-15


@given(rankings, tolerances)
def test_lemma_1_the_mean_row_error_is_one_minus_the_auc(ranking, tol):
    y, score, weight = ranking
    errors = auc_errors(y, score, sample_weight=weight, tol=tol)
    auc = binned_auc(y, score, sample_weight=weight, tol=tol).auc
    assert np.average(errors, weights=weight) == pytest.approx(1 - auc, abs=1e-12)
    exact = auc_errors(y, score, sample_weight=weight)
    assert np.average(abs(errors - exact), weights=weight) <= tol + 1e-12


@given(rankings)
def test_increasing_maps_and_row_order_change_nothing(ranking):
    y, score, _ = ranking
    order = np.random.default_rng(0).permutation(len(y))
    mapped = np.unique(score, return_inverse=True)[1] ** 3.0
    assert auc_score(y[order], mapped[order]) == auc_score(y, score)
    assert_allclose(auc_errors(y[order], mapped[order]), auc_errors(y, score)[order])


@given(rankings)
def test_swapped_labels_give_the_complement(ranking):
    y, score, _ = ranking
    complement = pytest.approx(1 - auc_score(y, score), abs=1e-12)
    assert auc_score(1 - y, score) == complement
    assert auc_score(y, score, pos_label=0) == complement


@given(rankings, st.sampled_from([None, 0.3]))
def test_whole_weights_equal_repeated_rows(ranking, max_fpr):
    y, score, weight = ranking
    rows = np.repeat(np.arange(len(y)), weight.astype(int))
    repeated = auc_score(y[rows], score[rows], max_fpr=max_fpr)
    weighted = auc_score(y, score, sample_weight=weight, max_fpr=max_fpr)
    assert weighted == pytest.approx(repeated, abs=1e-12)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("weighted", [False, True])
def test_large_inputs_that_need_several_refinements(shape, weighted):
    y, score, weight = make_ranking(0, 60_000, shape, 0.3)
    options = {"sample_weight": weight if weighted else None}
    exact = roc_auc_score(y, np.unique(score, return_inverse=True)[1], **options)
    assert auc_score(y, score, **options) == pytest.approx(exact, abs=1e-12)
    errors = auc_errors(y, score, **options)
    assert np.average(errors, weights=options["sample_weight"]) == pytest.approx(
        1 - exact
    )
    for tol in (1e-2, 1e-3, 1e-5):
        auc, lower, upper = binned_auc(y, score, tol=tol, **options)
        assert lower - 1e-12 <= exact <= upper + 1e-12
        assert max(auc - lower, upper - auc) <= tol + 1e-15


def test_large_inputs_are_really_binned():
    y, score, _ = make_ranking(0, 60_000, "logits", 0.3)
    _, lower, upper = binned_auc(y, score)
    assert upper - lower > 1e-5


def test_one_positive_in_a_million():
    score = np.random.default_rng(0).normal(size=10**6)
    y = np.arange(10**6) == 7
    exact = np.mean(score[~y] < score[7])
    _, lower, upper = binned_auc(y, score)
    assert lower <= exact <= upper <= lower + 2e-3
    assert auc_score(y, score) == pytest.approx(exact, abs=1e-15)
