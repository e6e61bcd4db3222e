"""The displays draw the fitted figures, on the axes that they are given."""

import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm
from sklearn.datasets import make_classification
from sklearn.exceptions import FitFailedWarning, NotFittedError
from sklearn.metrics import auc, roc_auc_score, roc_curve
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

import sklearn_aucmlp
from sklearn_aucmlp import ROCModelSelector
from sklearn_aucmlp.metrics import MinSensitivity, find_threshold, separation_score
from sklearn_aucmlp.plotting import (
    ROCCurvesDisplay,
    ROCDifferencesDisplay,
    SeparationDisplay,
    TrainingCurveDisplay,
)

plt = pytest.importorskip("matplotlib.pyplot")
plt.switch_backend("agg")

X, y = make_classification(1000, 5, flip_y=0.2, random_state=0)
FOLDS = StratifiedKFold()
STUMP = DecisionTreeClassifier(max_depth=1, max_features=1, random_state=0)
CANDIDATES = {"bayes": GaussianNB(), "stump": STUMP}  # the better one first
DISPLAYS = [ROCCurvesDisplay, ROCDifferencesDisplay, SeparationDisplay]


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.fixture(scope="module", params=[1, 0], ids="pos_label={}".format)
def selector(request):
    candidates = list(CANDIDATES.items())[::-1]
    return ROCModelSelector(candidates, cv=FOLDS, pos_label=request.param).fit(X, y)


def held_out(name, selector):
    """Return the positive rows and their out-of-fold risks, by scikit-learn alone."""
    risks = cross_val_predict(CANDIDATES[name], X, y, cv=FOLDS, method="predict_proba")
    return y == selector.pos_label, risks[:, selector.pos_label]


def by_fold(function, positive, risk):
    return [function(positive[rows], risk[rows]) for _, rows in FOLDS.split(X, y)]


def differences(positive, risk):
    """Return TPR - FPR on the displays' grid of (TPR + FPR) / 2."""
    fpr, tpr, _ = roc_curve(positive, risk)
    return np.interp(np.linspace(0, 1, 129), (tpr + fpr) / 2, tpr - fpr)


def legend_texts(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def dots(ax):
    """Return the points of the dots that mark cut-offs."""
    marked = [line.get_xydata() for line in ax.lines if line.get_marker() == "o"]
    return np.vstack(marked)


def test_roc_curves_show_out_of_fold_scores_and_the_cut_off(selector):
    ax = plt.figure().subplots()
    display = ROCCurvesDisplay.from_estimator(selector, ax=ax)
    assert display.ax_ is ax
    assert legend_texts(ax) == ["bayes (chosen)", "stump", "cut-off"]
    for name, line in zip(CANDIDATES, display.lines_, strict=True):
        positive, risk = held_out(name, selector)
        fpr, tpr, _ = roc_curve(positive, risk, drop_intermediate=False)
        # The AUC is the same for either class, so compare the points themselves.
        gaps = np.abs(line.get_xydata()[:, None] - np.column_stack([fpr, tpr]))
        assert gaps.sum(axis=2).min(axis=1).max() < 1e-9
        assert auc(*line.get_data()) == pytest.approx(auc(fpr, tpr), abs=1e-3)
    positive, risk = held_out("bayes", selector)
    called = risk >= selector.threshold_
    assert_allclose(dots(ax)[0], [called[~positive].mean(), called[positive].mean()])


def test_separation_curves_show_the_metric_at_each_bandwidth(selector):
    display = SeparationDisplay.from_estimator(selector, bandwidths=selector.bandwidths)
    assert legend_texts(display.ax_) == ["bayes (chosen)", "stump"]
    assert display.lines_[0].get_ydata().mean() == pytest.approx(selector.best_score_)
    for name, line in zip(CANDIDATES, display.lines_, strict=True):
        rows = held_out(name, selector)
        for bandwidth, drawn in line.get_xydata():
            metric = partial(separation_score, bandwidths=bandwidth)
            assert drawn == pytest.approx(np.mean(by_fold(metric, *rows)))
    labels = [float(label.get_text()) for label in display.ax_.get_xticklabels()]
    assert_allclose(labels, display.ax_.get_xticks())


def test_the_three_rows_of_differences_show_the_folds_mean_curve(selector):
    narrow = 1e-4  # smooths nothing
    display = ROCDifferencesDisplay.from_estimator(selector, bandwidths=[narrow, 0.1])
    (top, _), (middle, smoothed), (_, bottom) = display.axes_
    q = np.linspace(0, 1, 129)
    for rank, name in enumerate(CANDIDATES):
        curve = np.mean(by_fold(differences, *held_out(name, selector)), axis=0)
        assert_allclose(middle.lines[rank].get_ydata(), curve, atol=1e-9)

        # The densities add up to the two rates, and each rug marks equal shares.
        rates = {"-": q + curve / 2, "--": q - curve / 2}
        lines = top.lines[2 * rank :]
        rugs = top.collections[2 * rank :]
        for (dashes, rate), line, rug in zip(rates.items(), lines, rugs, strict=False):
            assert line.get_linestyle() == dashes
            assert_allclose(line.get_ydata().cumsum() / 128, rate[1:], atol=1e-9)
            ticks = [segment[0, 0] for segment in rug.get_segments()]
            assert_allclose(np.diff(np.interp(ticks, q, rate)), 1 / 40, atol=1e-9)

        line = smoothed.lines[rank]
        assert line.get_markevery() == [line.get_ydata().argmax()]
        assert 0.5 * curve.max() < line.get_ydata().max() < curve.max()
        values, density = bottom.lines[rank].get_data()
        assert_allclose(density, norm.pdf(values[:, None], curve, 0.1).mean(axis=1))


def test_densities_take_one_axes_or_a_grid(selector):
    figure = plt.figure()
    display = ROCDifferencesDisplay.from_estimator(selector, ax=figure.subplots())
    assert display.figure_ is figure
    assert display.axes_.shape == (3, 3)
    axes = plt.figure().subplots(3, 3)
    assert (display.plot(axes).axes_ == axes).all()
    with pytest.raises(ValueError, match=r"shape \(3, 3\)"):
        display.plot(axes[:2])


def test_large_grid_names_only_the_best_and_skips_failures():
    grid = {"var_smoothing": [-1, *np.geomspace(0.01, 100, 50)], "priors": [None]}
    with pytest.warns(FitFailedWarning):
        selector = ROCModelSelector(GaussianNB(), grid, cv=2).fit(X, y)
    display = SeparationDisplay.from_estimator(selector, n_highlighted=2)
    first, _, rest = legend_texts(display.ax_)
    assert (
        first == f"var_smoothing={selector.best_params_['var_smoothing']:.3g} (chosen)"
    )
    assert rest == "48 others"


def test_long_names_shrink_to_a_row_number_and_values():
    grid = {"min_weight_fraction_leaf": [0.1, 0.5], "min_samples_split": [2, 4]}
    selector = ROCModelSelector(DecisionTreeClassifier(), grid, cv=2).fit(X, y)
    assert "#3: 4, 0.5" in ROCCurvesDisplay.from_estimator(selector).names


@pytest.mark.parametrize("display", DISPLAYS)
def test_selection_plots_are_labelled_and_need_a_fitted_selector(display, selector):
    figure = display.from_estimator(selector).figure_
    figure.canvas.draw()
    assert all(ax.get_xlabel() for ax in figure.axes)
    assert figure.axes[0].get_ylabel()
    with pytest.raises(NotFittedError):
        display.from_estimator(ROCModelSelector(GaussianNB()))
    with pytest.raises(ValueError, match="must be a ROCModelSelector"):
        display.from_estimator(selector.best_estimator_)


@pytest.mark.parametrize("display", DISPLAYS)
def test_names_are_drawn_as_typed_on_axes_placed_by_hand(display):
    names = ["$5 at 10% vs $9", r"_a  \$b^"]
    candidates = [(name, GaussianNB()) for name in names]
    selector = ROCModelSelector(candidates, cv=2).fit(X, y)
    figure = plt.figure(dpi=30)
    drawn = display.from_estimator(selector, ax=figure.add_axes((0.1, 0.1, 0.8, 0.8)))
    figure.draw_without_rendering()
    ax = drawn.axes_[1, 0] if display is ROCDifferencesDisplay else drawn.ax_
    assert legend_texts(ax)[:2] == [f"{names[0]} (chosen)", names[1]]


def test_named_candidates_show_their_settings():
    candidates = [("bayes", GaussianNB()), ("tree", DecisionTreeClassifier())]
    selector = ROCModelSelector(candidates, {"tree": {"max_depth": [1, 2]}}, cv=2)
    names = ROCCurvesDisplay.from_estimator(selector.fit(X, y)).names
    assert sorted(names) == ["bayes", "tree, max_depth=1", "tree, max_depth=2"]


def test_roc_curves_of_any_scores():
    labels = np.array(["well", "ill"])[y]
    weight = 1 + np.arange(len(y)) % 3
    scores = {"a": X[:, 0], "b": X[:, 1], "c": X[:, 2]}
    shared = {"pos_label": "ill", "sample_weight": weight}
    display = ROCCurvesDisplay.from_predictions(
        labels, scores, threshold={"a": 0.3, "b": "youden"}, **shared
    )
    assert legend_texts(display.ax_) == ["a", "b", "c", "cut-off"]
    for line, score in zip(display.lines_, scores.values(), strict=True):
        expected = roc_auc_score(y, score, sample_weight=weight)
        assert auc(*line.get_data()) == pytest.approx(expected, abs=1e-3)
    rates = [np.average(X[y == k, 0] >= 0.3, weights=weight[y == k]) for k in (0, 1)]
    point = find_threshold(labels, scores["b"], **shared)
    expected = [rates, [1 - point.specificity, point.sensitivity], [np.nan] * 2]
    assert_allclose(dots(display.ax_), expected)
    assert legend_texts(ROCCurvesDisplay.from_predictions(y, X[:, 0]).ax_) == ["score"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y_score": {}}, "y_score is empty"),
        ({"y_score": {"a": [1, np.nan]}}, r"y_score\['a'\] contains NaN"),
        ({"threshold": {"b": 1}}, r"threshold names \['b'\]"),
        ({"threshold": "best"}, "threshold must be a number"),
        ({"y_true": [1, 1]}, "only one class"),
        ({"y_true": ["ill", "well"], "threshold": MinSensitivity(0.9)}, "pos_label"),
    ],
)
def test_bad_predictions_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        ROCCurvesDisplay.from_predictions(
            **{"y_true": [0, 1], "y_score": [1, 2], **arguments}
        )


@pytest.mark.parametrize("early_stopping", [True, False])
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_training_curves(early_stopping):
    model = sklearn_aucmlp.AUCMLPClassifier(max_iter=5, early_stopping=early_stopping)
    display = TrainingCurveDisplay.from_estimator(model.fit(X, y))
    drawn = [list(line.get_ydata()) for line in display.lines_]
    assert drawn == [model.loss_curve_, model.validation_scores_][: 1 + early_stopping]
    assert legend_texts(display.ax_)[-1] == f"Kept epoch ({model.best_iter_})"
    assert list(display.lines_[0].get_xdata()) == [1, 2, 3, 4, 5]
    assert display.ax_.lines[-1].get_xdata()[0] == model.best_iter_
    assert display.lines_[-1].axes.get_ylabel() == display.lines_[-1].get_label()


def test_training_curves_need_the_classifier(selector):
    with pytest.raises(ValueError, match="best_estimator_"):
        TrainingCurveDisplay.from_estimator(selector)


def test_matplotlib_is_needed_only_to_draw(tmp_path):
    script = (
        "import sys; sys.modules['matplotlib'] = None\n"
        "from sklearn_aucmlp.plotting import TrainingCurveDisplay\n"
        "TrainingCurveDisplay(loss_curve=[1.0]).plot()"
    )
    run = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True
    )
    assert b"pip install 'sklearn-aucmlp[plot]'" in run.stderr
