"""What people look at: the printout, the figure and the page."""

import pickle
import re
import subprocess
import sys
from html import escape

import numpy as np
import pytest
from matplotlib import pyplot
from scipy.special import expit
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


def test_printout_has_every_name_and_the_figures():
    text = str(report)
    assert all(name in text for name in NAMES)
    auc = (report.metrics_[key][0] for key in ("value", "lower", "upper"))
    assert "{:.3f} ({:.3f} to {:.3f})".format(*auc) in text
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


def test_only_the_plots_need_matplotlib_and_nothing_needs_pandas():
    script = """
import sys
sys.modules["matplotlib"] = sys.modules["pandas"] = None
from sklearn_aucmlp import ROCReport
report = ROCReport.from_predictions([0, 1, 0, 1], [0.1, 0.3, 0.4, 0.8], threshold=0.5)
print(report, report._repr_html_())
report.plot()
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True
    )
    assert done.stdout.count("Sensitivity") == 2
    assert "Plots need matplotlib" in done.stderr
