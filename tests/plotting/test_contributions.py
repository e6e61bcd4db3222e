"""Each dot of the contributions plot is a row's value and what `explain` gives it."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from sklearn_aucmlp import AUCMLPClassifier, ROCModelSelector
from sklearn_aucmlp.plotting import ContributionsDisplay

plt = pytest.importorskip("matplotlib.pyplot")
plt.switch_backend("agg")
date2num = pytest.importorskip("matplotlib.dates").date2num

N_ROWS = 600
RNG = np.random.default_rng(0)
COLUMNS = {
    "ward": RNG.choice(np.array(["a", "b", None]), N_ROWS).tolist(),
    "age": np.where(RNG.random(N_ROWS) < 0.1, np.nan, RNG.normal(50, 10, N_ROWS)),
    "site": RNG.choice(np.array(["north", "south", None]), N_ROWS).tolist(),
    "smokes": RNG.choice(["No", "Yes"], N_ROWS),
    "dose": RNG.poisson(3, N_ROWS),
}
Y = 2 * (COLUMNS["smokes"] == "Yes") + COLUMNS["dose"] / 2 + RNG.normal(size=N_ROWS) > 2


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def quick(**params):
    return AUCMLPClassifier(blend=False, n_networks=3, random_state=0, **params)


def panels(model, X, **keywords):
    """Return each column's panel, and its contributions."""
    display = ContributionsDisplay.from_estimator(model, X, **keywords)
    display.figure_.draw_without_rendering()
    values, _, names = model.explain(X)
    by_title = {ax.get_title(): ax for ax in display.effect_axes_}
    return by_title, pd.DataFrame(values, columns=names)


def lines(ax):
    """Return the contributions that are drawn beside each label of a category."""
    labels = [label.get_text() for label in ax.get_yticklabels()]
    dots = np.vstack([each.get_offsets() for each in ax.collections])
    return {
        label: dots[np.rint(dots[:, 1]) == height, 0]
        for label, height in zip(labels, ax.get_yticks(), strict=True)
    }


@pytest.mark.parametrize("pos_label", [True, False])
@pytest.mark.parametrize("in_selector", [False, True])
def test_every_dot_is_at_its_rows_value(library, in_selector, pos_label):
    X = library.frame(COLUMNS)
    model = quick(pos_label=pos_label)
    model = (ROCModelSelector(model, cv=2) if in_selector else model).fit(X, Y)
    axes, values = panels(model, X)
    for name in "ward", "site", "smokes":
        cells = pd.Series(COLUMNS[name]).fillna("(missing)")
        assert lines(axes[name]).keys() == set(cells)
        for label, drawn in lines(axes[name]).items():
            assert_allclose(drawn, values[name][cells == label])
    smokes = lines(axes["smokes"])
    assert (smokes["Yes"].mean() > smokes["No"].mean()) == pos_label
    for name in "age", "dose":
        dots = np.column_stack([COLUMNS[name], values[name]])
        is_known = ~np.isnan(dots[:, 0])
        assert_allclose(axes[name].collections[0].get_offsets(), dots[is_known])
    margin = axes["age"].collections[1]
    assert margin.get_label() == "missing"
    assert_allclose(margin.get_offsets()[:, 1], values["age"][np.isnan(COLUMNS["age"])])


def test_rare_levels_share_a_line():
    shop = np.repeat([f"shop {i}" for i in range(15)], np.arange(15) + 33)
    X = pd.DataFrame({"shop": pd.Categorical(shop), "dose": COLUMNS["dose"]})
    axes, values = panels(quick().fit(X, Y), X)
    drawn = lines(axes["shop"])
    assert_allclose(drawn.pop("(3 more)"), values["shop"][: 33 + 34 + 35])
    assert list(drawn) == sorted(drawn, key=lambda label: -drawn[label].mean())
    for label, dots in drawn.items():
        assert_allclose(dots, values["shop"][shop == label])


def test_a_long_table_draws_a_sample_but_averages_all_rows():
    X = RNG.normal(size=(3000, 20))
    model = quick().fit(X, X[:, 17] + RNG.normal(size=3000) > 0)
    display = ContributionsDisplay.from_estimator(model, X, n_effects=1)
    values = model.explain(X).values
    sizes = np.sort(np.abs(values).mean(axis=0))[::-1]
    assert_allclose([bar.get_width() for bar in display.ax_.patches], sizes[:15])
    assert display.ax_.get_title() == "The first 15 of 20 columns"
    x, y = display.effect_axes_[0].collections[0].get_offsets().T
    assert len(x) == 2000
    assert_allclose(y, pd.Series(values[:, 17], X[:, 17])[x.data])


@pytest.mark.filterwarnings("ignore::UserWarning")  # of the identifier
def test_a_raw_table_is_drawn_as_it_is_read():
    days = pd.Series(
        np.datetime64("2019-01-01") + RNG.integers(0, 900, N_ROWS).astype("m8[D]")
    )
    days[::20] = pd.NaT
    debt = np.round(RNG.gamma(2, 900, N_ROWS), 2)
    words = np.array(
        [
            "red",
            "green",
            "late",
            "early",
            "paid",
            "called",
            "wrote",
            "twice",
            "never",
            "said",
        ]
    )
    X = pd.DataFrame(
        {
            "patient_no": np.arange(N_ROWS),
            "note": [" ".join(RNG.choice(words, 6)) for _ in range(N_ROWS)],
            "seen": days.dt.strftime("%d/%m/%Y"),
            "debt": [f"${each:,.2f}" for each in debt],
            "ratio": np.where(COLUMNS["dose"] == 0, np.inf, COLUMNS["dose"] % 3),
            "smokes": COLUMNS["smokes"],
        }
    )
    model = quick().fit(X, Y)
    later = X.drop(columns="patient_no").iloc[:, ::-1].assign(extra=1)
    later.loc[:9, "smokes"] = "Sometimes"
    axes, values = panels(model, later)
    assert axes.keys() == {"seen", "debt", "ratio", "smokes"}

    drawn = axes["debt"].collections[0].get_offsets()
    assert_allclose(drawn, np.column_stack([debt, values["debt"]]))
    x, y = axes["seen"].collections[0].get_offsets().T
    assert_allclose(x, date2num(days.dropna()))
    assert_allclose(y, values["seen"][days.notna()])
    assert "2020" in [label.get_text() for label in axes["seen"].get_xticklabels()]
    margin = axes["ratio"].collections[1]
    assert margin.get_label() == "far above"
    assert_allclose(margin.get_offsets()[:, 1], values["ratio"][np.isinf(X["ratio"])])
    for label, dots in lines(axes["smokes"]).items():
        cells = later["smokes"].replace("Sometimes", "(other)")
        assert_allclose(dots, values["smokes"][cells == label])
