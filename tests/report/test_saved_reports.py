"""Reports saved in every released format must open whole and say what they did."""

import pickle
import re
from collections import Counter

import pytest
from lookup import figures
from matplotlib import pyplot
from saved_models import SAVED
from saved_reports import page_text, reports

from sklearn_aucmlp._estimator.base import FORMAT_VERSION

PATHS = sorted(SAVED.glob("*/reports/*.pkl"))
PAGES = sorted(SAVED.glob("*/reports/*.page.txt"))  # from format 5 on


def cells(text):
    """Count the cells of a printout that start with a number."""
    return Counter(re.findall(r"(?<=  )[-+<]?\d\S*(?: \S+)*", text))


def numbers(text):
    return Counter(re.findall(r"\d[\d.,]*", text))


@pytest.fixture(scope="module")
def new_reports():
    return reports()


def test_todays_format_has_its_reports(new_reports):
    paths = SAVED.glob(f"format_{FORMAT_VERSION}/reports/*.pkl")
    assert {path.stem for path in paths} == set(new_reports)


@pytest.mark.parametrize("path", PATHS, ids=lambda p: f"{p.parts[-3]}/{p.stem}")
def test_a_saved_report_prints_plots_and_saves(path, new_reports, tmp_path):
    report = pickle.loads(path.read_bytes())
    assert vars(report).keys() == vars(new_reports[path.stem]).keys()
    expected = path.with_suffix(".txt").read_text(encoding="utf-8")
    printed = f"{report}\n"
    assert printed == f"{pickle.loads(pickle.dumps(report))}\n"
    if path.parts[-3] == f"format_{FORMAT_VERSION}":
        assert printed == expected
    # The layout has changed since older formats, but no figure and no note has.
    assert not cells(expected) - cells(printed)
    assert printed.split("\n\n")[0] == expected.split("\n\n")[0]
    assert printed.partition("\n\n- ")[2] == expected.partition("\n\n- ")[2]
    assert len(report.plot().axes) >= 4
    pyplot.close("all")
    report.save_html(tmp_path / "page.html")
    auc = figures(report)["value"]["auc"]
    assert f"{auc:.3f}" in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize("path", PAGES, ids=lambda p: f"{p.parts[-3]}/{p.stem}")
def test_a_saved_reports_page_keeps_its_figures(path):
    """The page also has the scorecard, the folds' choices and the stability."""
    saved = path.with_name(path.name.replace(".page.txt", ".pkl"))
    page = page_text(pickle.loads(saved.read_bytes()))
    assert not numbers(path.read_text(encoding="utf-8")) - numbers(page)


def test_a_new_report_keeps_its_page(new_reports):
    for report in new_reports.values():
        assert page_text(pickle.loads(pickle.dumps(report))) == page_text(report)
    assert "Scorecard\n" in page_text(new_reports["scorecard"])


def test_a_new_report_names_no_class_but_its_own(new_reports):
    for report in new_reports.values():
        modules = re.findall(rb"sklearn_aucmlp[\w.]*", pickle.dumps(report, protocol=2))
        assert set(modules) == {type(report).__module__.encode()}
