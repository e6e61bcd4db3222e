"""The displays draw the fitted figures, on the axes that they are given."""

import subprocess
import sys

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.exceptions import FitFailedWarning, NotFittedError
from sklearn.metrics import auc, roc_auc_score
from sklearn.model_selection import cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

import sklearn_aucmlp
from sklearn_aucmlp import ROCModelSelector
from sklearn_aucmlp.metrics import find_threshold
from sklearn_aucmlp.plotting import (
    ROCCurvesDisplay,
    ROCDifferencesDisplay,
    SeparationDisplay,
    TrainingCurveDisplay,
)

plt = pytest.importorskip("matplotlib.pyplot")
plt.switch_backend("agg")

X, y = make_classification(1000, 5, flip_y=0.2, random_state=0)
DISPLAYS = [ROCCurvesDisplay, ROCDifferencesDisplay, SeparationDisplay]


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.fixture(scope="module")
def selector():
    stump = DecisionTreeClassifier(max_depth=1, max_features=1, random_state=0)
    return ROCModelSelector([("stump", stump), ("bayes", GaussianNB())]).fit(X, y)


def legend_texts(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_roc_curves_show_out_of_fold_scores_and_the_cut_off(selector):
    ax = plt.figure().subplots()
    display = ROCCurvesDisplay.from_estimator(selector, ax=ax)
    assert display.ax_ is ax
    assert legend_texts(ax) == ["bayes (chosen)", "stump", "cut-off"]
    score = cross_val_predict(GaussianNB(), X, y, method="predict_proba")[:, 1]
    area = auc(*display.lines_[0].get_data())
    assert area == pytest.approx(roc_auc_score(y, score), abs=1e-3)
    called = score >= selector.threshold_
    expected = [called[y == 0].mean(), called[y == 1].mean()]
    np.testing.assert_allclose(display.cut_points[0], expected)


def test_separation_curve_averages_to_the_criterion(selector):
    display = SeparationDisplay.from_estimator(selector, bandwidths=selector.bandwidths)
    assert display.lines_[0].get_ydata().mean() == pytest.approx(selector.best_score_)


def test_class_densities_have_unit_area_and_follow_pos_label(selector):
    flipped = ROCModelSelector(GaussianNB(), pos_label=0).fit(X, y)
    densities = []
    for fitted in (selector, flipped):
        axes = ROCDifferencesDisplay.from_estimator(fitted, bandwidths=[0.1]).axes_
        densities.append([line.get_ydata() for line in axes[0, 0].lines[:2]])
        assert auc(*axes[2, 0].lines[0].get_data()) == pytest.approx(1, abs=0.02)
    (tp, fp), (flipped_tp, _) = densities
    np.testing.assert_allclose([tp.mean(), fp.mean()], 1)
    assert tp[0] > 1 > fp[0]
    np.testing.assert_allclose(flipped_tp, fp[::-1])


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
    labels, weight = np.array(["well", "ill"])[y], 1 + np.arange(len(y)) % 3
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
    np.testing.assert_allclose(display.cut_points, expected)
    assert legend_texts(ROCCurvesDisplay.from_predictions(y, X[:, 0]).ax_) == ["score"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y_score": {}}, "nothing to draw"),
        ({"y_score": {"a": [1, np.nan]}}, r"y_score\['a'\] contains NaN"),
        ({"threshold": {"b": 1}}, r"threshold names \['b'\]"),
        ({"threshold": "best"}, "threshold must be a number"),
        ({"y_true": [1, 1]}, "only one class"),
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
