"""What people look at: the printout, the figure and the page."""

import pickle
import re
import subprocess
import sys
from html import escape

import numpy as np
import pandas as pd
import pytest
from lookup import figures
from matplotlib import pyplot
from scipy.integrate import trapezoid
from scipy.special import expit, logit
from scipy.stats import norm

from sklearn_aucmlp import ROCReport

NAMES = ["$5 at 10% vs $9^{", "_hidden", "<b>a & b</b>", "größer " * 12 + "end"]

rng = np.random.default_rng(0)
y = np.repeat([0, 1], 1000)
risks = {name: expit(y + rng.normal(size=2000) - 0.5) for name in NAMES}
report = ROCReport.from_predictions(
    y, risks, threshold=0.5, subgroups=rng.choice(["<i>", "x"], 2000)
)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def test_printout_has_every_name_and_the_auc():
    text = str(report)
    assert all(name in text for name in NAMES)
    auc = figures(report).loc["auc"]
    assert "{value:.3f} ({lower:.3f} to {upper:.3f})".format(**auc) in text
    assert str(pickle.loads(pickle.dumps(report))) == text


def test_figure_draws_names_as_typed_and_a_band_around_the_truth():
    figure = report.plot()
    figure.canvas.draw()
    assert len(figure.axes) == 4
    names = [text.get_text() for text in figure.legends[0].get_texts()]
    assert [n.replace("\n", " ") for n in names] == NAMES

    band = figure.axes[0].collections[0].get_paths()[0]
    truth = norm.cdf(1 + norm.ppf(0.25))
    assert band.contains_point((0.25, truth))
    assert not band.contains_points([(0.25, truth - 0.08), (0.25, truth + 0.08)]).any()


def test_band_is_by_group():
    def height(**options):
        score = risks["_hidden"][::10].repeat(10)
        figure = ROCReport.from_predictions(y, score, **options).plot()
        x, limits = figure.axes[0].collections[0].get_paths()[0].vertices.T
        return np.ptp(limits[x == 0.25])

    assert 2 < height(groups=np.arange(2000) // 10) / height() < 4.5


def test_scores_that_are_no_probabilities_get_two_plots():
    assert len(ROCReport.from_predictions([0, 1, 0], [1, 2, 3]).plot().axes) == 2


def test_page_stands_alone_and_names_stay_text(tmp_path):
    report.save_html(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert all(escape(name) in page for name in NAMES)
    assert "<b>" not in page
    assert "<i>" not in page
    assert re.findall(r'(?:src|href)="(\w+)', page) == ["data"] * 4
    assert not pyplot.get_fignums()


def test_page_does_not_grow_with_the_rows():
    many = y.repeat(50)
    large = ROCReport.from_predictions(many, expit(many + rng.normal(size=len(many))))
    assert len(large._repr_html_()) < 300_000


def test_only_the_plots_need_matplotlib():
    script = """
import sys
sys.modules["matplotlib"] = None
from sklearn_aucmlp import ROCReport
report = ROCReport.from_predictions([0, 1, 0, 1], [0.1, 0.3, 0.4, 0.8], threshold=0.5)
print(report, report._repr_html_())
report.plot()
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True
    )
    assert "\nSensitivity " in done.stdout and ">Sensitivity<" in done.stdout
    assert "Plots need matplotlib" in done.stderr


def dot_of(curve):
    """Return the point of the dot that has a curve's colour."""
    (dot,) = (
        line
        for line in curve.axes.lines
        if line.get_marker() == "o" and line.get_color() == curve.get_color()
    )
    return dot.get_xydata()


def test_the_curves_and_dots_are_those_of_the_reports_figures():
    weight = rng.integers(1, 5, 200)
    scores = {name: risks[name][::10] for name in NAMES[:2]}
    report = ROCReport.from_predictions(
        y[::10], scores, threshold=0.4, sample_weight=weight, prevalence=0.2
    )
    roc, precision, _, benefit = report.plot().axes
    table = pd.DataFrame(report.metrics_).set_index(["model", "metric"])["value"]
    curves = pd.DataFrame(report.net_benefit_).groupby("model")
    for k, name in enumerate(scores):
        found = table[name]
        fpr, tpr = roc.lines[k].get_data()
        assert trapezoid(tpr, fpr) == pytest.approx(found["auc"])
        recall, ppv = precision.lines[k].get_data()
        assert np.diff(recall) @ ppv[1:] == pytest.approx(found["average_precision"])
        dots = np.ravel([dot_of(ax.lines[k]) for ax in (roc, precision)])
        rates = found[["sensitivity", "sensitivity", "ppv"]]
        assert dots == pytest.approx([1 - found["specificity"], *rates])
        cuts, drawn = benefit.lines[k].get_data()
        expected = curves.get_group(name).query("threshold <= 0.5")
        assert np.interp(expected["threshold"], cuts, drawn) == pytest.approx(
            expected["net_benefit"], abs=0.01
        )
    cuts, drawn = benefit.lines[2].get_data()
    assert drawn == pytest.approx(0.2 - 0.8 * cuts / (1 - cuts))


def test_the_calibration_curve_has_the_reports_slope():
    odds = rng.normal(0, 1.5, 20_000)
    report = ROCReport.from_predictions(
        rng.random(20_000) < expit(odds), expit(2 * odds)
    )
    predicted, observed = report.plot().axes[2].lines[0].get_data()
    slope = report.metrics_["value"][report.metrics_["metric"] == "calibration_slope"]
    assert np.polyfit(logit(predicted), logit(observed), 1)[0] == pytest.approx(
        slope[0], abs=0.03
    )


def test_a_lead_stands_with_the_model_that_has_it():
    scores = {"good": risks["_hidden"], "poor": rng.normal(size=2000)}
    report = ROCReport.from_predictions(y, scores)
    lead = f"{report.comparisons_['difference'][0]:+.3f}"
    lines = str(report).splitlines()
    header = next(line for line in lines if line.endswith("poor"))
    line = next(line for line in lines if lead in line)
    assert line.startswith("AUC lead over poor")
    assert line.index(lead) == header.index("good")
    row = f'>good over poor</th><td data-title="AUC lead">{lead}'
    assert row in report._repr_html_()


@pytest.mark.parametrize("prevalence", [None, 0.1])
def test_subgroups_print_their_share_flagged_and_observed_over_expected(prevalence):
    risk = risks["_hidden"]
    is_left = np.arange(2000) % 3 == 0
    report = ROCReport.from_predictions(
        y,
        risk,
        threshold=0.5,
        subgroups=np.where(is_left, "left", "right"),
        prevalence=prevalence,
    )
    weight = np.where(y, prevalence or 0.5, 1 - (prevalence or 0.5)) * is_left
    text = str(report).split("Subgroup", 1)[1]
    left = " ".join(line for line in text.splitlines() if line.startswith("left  "))
    assert "Share flagged" in text and "Observed/expected" in text
    assert f" {np.average(risk >= 0.5, weights=weight):.3f} " in left
    assert f" {weight @ y / (weight @ risk):.3f} (" in left


def test_the_page_follows_a_paper_in_the_users_words(tmp_path):
    path = tmp_path / "page.html"
    report.save_html(path, title="<Trial> & co", outcome="a <relapse>")
    page = path.read_text(encoding="utf-8")
    headings = re.findall("<h2>(.*?)</h2>", page)
    assert headings == ["Participants", "Model", "Performance", "Details"]
    assert page.count("&lt;Trial&gt; &amp; co") == 2
    assert "1,000 (50.0%) had a &lt;relapse&gt;" in page
    assert page.split("<details")[0].count("<table") == 4
    with pytest.raises(ValueError, match="outcome must be a string"):
        report.save_html(path, outcome=1)


@pytest.mark.parametrize(
    ("place", "panel"),
    list(enumerate(["roc", "precision", "calibration", "net_benefit"])),
)
def test_each_plot_can_be_drawn_alone_on_the_users_axes(place, panel):
    figure, (other, ax) = pyplot.subplots(1, 2)
    ax.plot([0, 1], [1, 0], label="mine")
    assert report.plot(panel, ax=ax) is figure
    figure.canvas.draw()
    assert pyplot.get_fignums() == [figure.number] and not other.has_data()
    names = [text.get_text().replace("\n", " ") for text in ax.get_legend().get_texts()]
    assert names[:5] == ["mine", *NAMES]
    expected = report.plot().axes[place]
    assert ax.get_title() == expected.get_title()
    np.testing.assert_array_equal(ax.lines[1].get_data(), expected.lines[0].get_data())
    assert len(report.plot(panel).axes) == 1


def test_several_panels_keep_their_order():
    _, axes = pyplot.subplots(1, 2)
    for ax in axes, None:
        figure = report.plot(["calibration", "roc"], ax=ax)
        assert [each.get_title() for each in figure.axes] == [
            "Calibration",
            "ROC curve",
        ]


@pytest.mark.parametrize(
    ("panels", "message"),
    [
        ("lift", "Each of panels"),
        ([], "panels is empty"),
        ("calibration", "needs probabilities"),
        (None, "one Matplotlib axes for each"),
    ],
)
def test_bad_panels_are_named(panels, message):
    with pytest.raises(ValueError, match=message):
        ROCReport.from_predictions(y, y * 3).plot(panels, ax=pyplot.subplots()[1])
