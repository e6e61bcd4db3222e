"""Reports saved in every released format must open whole and say what they did."""

import pickle
import re

import pytest
from matplotlib import pyplot
from saved_models import SAVED
from saved_reports import reports

from sklearn_aucmlp._estimator.base import FORMAT_VERSION

PATHS = sorted(SAVED.glob("*/reports/*.pkl"))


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
    assert f"{report}\n" == f"{pickle.loads(pickle.dumps(report))}\n" == expected
    assert len(report.plot().axes) >= 4
    pyplot.close("all")
    report.save_html(tmp_path / "page.html")
    assert f"{report.metrics_['value'][0]:.3f}" in (tmp_path / "page.html").read_text()


def test_a_new_report_names_no_class_but_its_own(new_reports):
    for report in new_reports.values():
        modules = re.findall(rb"sklearn_aucmlp[\w.]*", pickle.dumps(report, protocol=2))
        assert set(modules) == {type(report).__module__.encode()}
