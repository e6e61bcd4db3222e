import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import logit
from sklearn.metrics import log_loss, roc_auc_score

from sklearn_aucmlp.losses import AUCError, LogLoss, PartialAUC, RMSError, SmoothAUC

# Four rows, worked by hand. The scores are 0.8, 0.4, 0.55 and 0.2, so the second
# positive is outranked by the negative: the row errors are 0, 1, 2/3 and 1.
Y = np.array([True, True, False, True])
NEURONS = np.array([[[0.8, 0.4, 0.6, 0.2]], [[0.2, 0.6, 0.5, 0.8]]])
DISTANCES = np.array([[[0.2, 0.6, -0.6, 0.8]], [[-0.2, -0.6, 0.5, -0.8]]])
EVEN = np.full((1, 4), 0.25)
EQUATION_10 = np.array([[[0, 1 / 2, -4 / 11, 1 / 2]], [[0, -1 / 2, 10 / 33, -1 / 2]]])


def neuron_errors(loss):
    """Undo the sign, the mean and the logistic slope in a gradient."""
    return -4 * loss.gradient(logit(NEURONS), Y, EVEN) / (NEURONS * (1 - NEURONS))


def random_case(spread=1.0, n_rows=60):
    rng = np.random.default_rng(0)
    y = rng.random(n_rows) < 0.3
    weight = rng.random((3, n_rows)) * (rng.random((3, n_rows)) < 0.8)
    outputs = spread * (rng.normal(size=(1, 3, n_rows)) + y)
    return outputs, y, weight / weight.sum(axis=1, keepdims=True)


def all_pairs(score, y, weight):
    losses = np.logaddexp(0, score[~y] - score[y, None])
    return np.average(losses, weights=np.outer(weight[y], weight[~y]))


@pytest.mark.parametrize("loss", [RMSError(), AUCError()])
def test_equation_2_is_the_score(loss):
    assert_allclose(loss.score(logit(NEURONS)), [[0.8, 0.4, 0.55, 0.2]])


def test_equations_4_and_5():
    expected = (0.2 + 0.6 + np.sqrt((0.36 + 0.25) / 2) + 0.8) / 4
    assert_allclose(RMSError().value(logit(NEURONS), Y, EVEN), [expected])
    assert_allclose(neuron_errors(RMSError()), DISTANCES)


def test_equations_9_and_10():
    assert_allclose(AUCError().value(logit(NEURONS), Y, EVEN), [2 / 3])
    assert_allclose(neuron_errors(AUCError(balanced=False)), EQUATION_10)


def test_balancing_gives_each_class_half_the_weight():
    assert_allclose(neuron_errors(AUCError()), EQUATION_10 * np.where(Y, 2 / 3, 2))


def test_ideal_outputs_give_no_signal():
    outputs = 100.0 * np.array([[2 * Y - 1], [1 - 2 * Y]])
    assert not AUCError().gradient(outputs, Y, EVEN).any()


def test_log_loss_equals_scikit_learn():
    outputs, y, weight = random_case()
    expected = [
        log_loss(y, 1 / (1 + np.exp(-score)), sample_weight=row)
        for score, row in zip(outputs[0], weight, strict=True)
    ]
    assert_allclose(LogLoss().value(outputs, y, weight), expected)


@pytest.mark.parametrize("spread", [0.01, 1, 5, 1000])
def test_smooth_auc_is_the_pairwise_logistic_loss(spread):
    outputs, y, weight = random_case(spread)
    expected = [all_pairs(s, y, w) for s, w in zip(outputs[0], weight, strict=True)]
    assert_allclose(SmoothAUC().value(outputs, y, weight), expected, 1e-3, 0.004)


def test_partial_auc_counts_only_the_highest_negatives():
    y = np.arange(50) < 10
    score = np.random.default_rng(0).normal(size=50)
    kept = y | (score >= np.sort(score[~y])[-4])
    expected = all_pairs(score[kept], y[kept], np.ones(14))
    value = PartialAUC(0.01).value(score[None, None], y, np.full((1, 50), 0.02))
    assert_allclose(value, [expected], atol=0.004)


def test_partial_auc_validates_on_the_partial_auc():
    outputs, y, weight = random_case()
    expected = [
        roc_auc_score(y, score, sample_weight=row, max_fpr=0.2)
        for score, row in zip(outputs[0], weight, strict=True)
    ]
    labels = np.tile(y, (3, 1))
    assert_allclose(
        PartialAUC(0.2).validation_score(outputs[0], labels, weight), expected
    )


@pytest.mark.parametrize("loss", [SmoothAUC(), PartialAUC(0.3), LogLoss()])
@pytest.mark.parametrize("spread", [1, 30])
def test_gradient_equals_finite_differences(loss, spread):
    outputs, y, weight = random_case(spread)
    steps = 1e-6 * np.eye(len(y))
    differences = [
        loss.value(outputs + step, y, weight) - loss.value(outputs - step, y, weight)
        for step in steps
    ]
    expected = np.transpose(differences) / 2e-6
    assert_allclose(loss.gradient(outputs, y, weight)[0], expected, atol=1e-7)


@pytest.mark.parametrize("loss", [SmoothAUC(), PartialAUC(), AUCError()])
def test_a_batch_with_one_class_gives_no_signal(loss):
    outputs, y, weight = random_case()
    weight = weight * y / (weight @ y)[:, None]
    assert not loss.gradient(np.tile(outputs, (loss.n_outputs, 1, 1)), y, weight).any()


@pytest.mark.parametrize("bad", [np.nan, np.inf, 1e308])
def test_smooth_auc_reports_a_blown_up_network_alone(bad):
    outputs, y, weight = random_case()
    outputs[0, 1, 5] = bad
    assert np.isnan(SmoothAUC().value(outputs, y, weight)).tolist() == [0, 1, 0]


@pytest.mark.parametrize("centre", [1e7, -1e15, 1e30])
def test_smooth_auc_on_equal_scores_far_from_zero(centre):
    outputs, y, weight = random_case()
    value = SmoothAUC().value(np.full_like(outputs, centre, np.float32), y, weight)
    assert_allclose(value, np.log(2))
