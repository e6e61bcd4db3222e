"""The data, folds and parameters that ROCModelSelector takes or refuses."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.datasets import make_classification
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import get_scorer
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    LeaveOneOut,
    PredefinedSplit,
    StratifiedKFold,
    TimeSeriesSplit,
)
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC

from sklearn_aucmlp import ROCModelSelector
from sklearn_aucmlp.metrics import MinSensitivity

X, y = make_classification(90, 4, flip_y=0.2, random_state=0)
GROUPS = np.arange(90) // 6


def spy(seen):
    def record(X):
        seen.append(X)
        return X

    return make_pipeline(FunctionTransformer(record), LogisticRegression())


@pytest.mark.parametrize(
    "convert",
    [
        lambda X: pd.DataFrame(X, columns=list("abcd"), index=np.arange(90)[::-1]),
        lambda X: pl.DataFrame(X, schema=list("abcd")),
        sparse.csr_array,
        sparse.csc_matrix,
        np.ndarray.tolist,
    ],
)
def test_candidates_get_the_users_container(convert):
    seen = []
    data = convert(X)
    selector = ROCModelSelector(spy(seen)).fit(data, y)
    assert {type(part) for part in seen} == {type(data)}
    assert any(part is data for part in seen)
    expected = ROCModelSelector(LogisticRegression()).fit(X, y)
    assert selector.threshold_ == pytest.approx(expected.threshold_)


def test_text_is_handed_on():
    texts = ["good fine", "bad poor", "fine day", "poor day"] * 5
    model = make_pipeline(CountVectorizer(), MultinomialNB())
    selector = ROCModelSelector(model).fit(texts, ["up", "down"] * 10)
    assert selector.predict(["fine", "poor"]).tolist() == ["up", "down"]


def test_precomputed_kernel_is_split_both_ways():
    from_kernel = ROCModelSelector(SVC(kernel="precomputed")).fit(X @ X.T, y)
    from_rows = ROCModelSelector(SVC(kernel="linear")).fit(X, y)
    assert from_kernel.threshold_ == pytest.approx(from_rows.threshold_)


def test_feature_names_follow_the_latest_fit():
    selector = ROCModelSelector(GaussianNB()).fit(
        pd.DataFrame(X, columns=list("abcd")), y
    )
    assert selector.feature_names_in_.tolist() == list("abcd")
    assert not hasattr(selector.fit(X, y), "feature_names_in_")


def lightgbm():
    module = pytest.importorskip("lightgbm")
    return module.LGBMClassifier(
        n_estimators=20, n_jobs=1, min_child_samples=5, verbose=-1
    )


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("blend", [False, True])
@pytest.mark.parametrize(
    ("make_frame", "make_model"),
    [
        (pd.DataFrame, lightgbm),
        (pd.DataFrame, GaussianNB),
        (pl.DataFrame, GaussianNB),
        (pa.table, GaussianNB),
        (lambda columns: pd.DataFrame(columns).rename(columns=len), GaussianNB),
    ],
    ids=["lightgbm", "pandas", "polars", "arrow", "integer names"],
)
def test_later_columns_are_matched_by_name(make_frame, make_model, blend):
    columns = dict(zip(["a", "bb", "c c", "dddd"], X.T, strict=True))
    frame = make_frame(columns)
    later = make_frame({"loan_id": np.arange(90), **dict(reversed(columns.items()))})
    selector = ROCModelSelector(make_model(), cv=2, blend=blend).fit(frame, y)
    for method in (selector.predict_proba, selector.decision_function):
        np.testing.assert_array_equal(method(later), method(frame))
    assert selector.score(later, y) > 0.8
    if blend:
        expected = selector.recalibrate(frame, y).recalibration_
        assert selector.recalibrate(later, y).recalibration_ == expected
    del columns["bb"]
    with pytest.raises(ValueError, match=r"now missing:\n- (bb|2)"):
        selector.predict(make_frame({**columns, "other": X[:, 1]}))


def test_the_names_are_the_users_own_and_not_the_winners():
    frame = pd.DataFrame(X, columns=["a b", "c", "d", "e"])
    selector = ROCModelSelector(lightgbm(), cv=2).fit(frame, y)
    assert selector.feature_names_in_.tolist() == list(frame)


@pytest.mark.parametrize("name", ["y", "sample_weight", "groups"])
def test_an_index_in_another_order_is_refused(name):
    frame = pd.DataFrame(X)
    vectors = {"y": y, "sample_weight": 1.0 + y, "groups": GROUPS}
    vectors = {key: pd.Series(values) for key, values in vectors.items()}
    selector = ROCModelSelector(GaussianNB(), blend=True).fit(frame, **vectors)
    vectors[name] = vectors[name][::-1]
    for method in (selector.fit, selector.recalibrate):
        with pytest.raises(ValueError, match=f"X and {name} have the same index"):
            method(frame, **vectors)


@pytest.mark.parametrize(
    "make_cv",
    [
        lambda folds: 3,
        lambda folds: StratifiedKFold(3),
        PredefinedSplit,
        lambda folds: list(PredefinedSplit(folds).split()),
        lambda folds: [(folds != k, folds == k) for k in range(3)],
    ],
)
@pytest.mark.parametrize("make_frame", [pd.DataFrame, pl.DataFrame, np.array])
def test_rows_that_are_empty_in_x_and_y_are_dropped(make_frame, make_cv):
    places = [0, 40, 90]
    folds = np.arange(90) % 3
    gappy, labels = (np.insert(1.0 * v, places, np.nan, axis=0) for v in (X, y))
    found = ROCModelSelector(GaussianNB(), cv=make_cv(np.insert(folds, places, 0)))
    found.fit(make_frame(gappy), labels, np.insert(1.0 + y, places, np.nan))
    expected = ROCModelSelector(GaussianNB(), cv=make_cv(folds)).fit(X, y, 1.0 + y)
    assert found.threshold_ == pytest.approx(expected.threshold_)
    by_row = np.insert(expected.oof_scores_, places, np.nan)
    np.testing.assert_allclose(found.oof_scores_, by_row)


@pytest.mark.parametrize(
    ("table", "remedy"),
    [(pl.LazyFrame(X), r"collect\(\)"), ({"a": X[:, 0]}, "DataFrame")],
)
def test_what_is_no_table_gets_a_remedy(table, remedy):
    with pytest.raises(ValueError, match=remedy):
        ROCModelSelector(GaussianNB()).fit(table, y)


def test_estimators_in_the_grid_stay_unfitted():
    models = [GaussianNB(), LogisticRegression()]
    ROCModelSelector(spy([]), {"logisticregression": models}).fit(X, y)
    assert not any(hasattr(model, "classes_") for model in models)


@pytest.mark.parametrize("cv", [3, GroupKFold(3)])
def test_groups_never_straddle_a_split(cv):
    class KnowsItsPatients(GaussianNB):
        """Gives a risk of 1 to the patients of its training rows."""

        def fit(self, X, y):
            self.patients_ = X[:, -1]
            return super().fit(X, y)

        def predict_proba(self, X):
            is_known = np.isin(X[:, -1], self.patients_)
            return np.where(is_known[:, None], [0, 1], super().predict_proba(X))

    selector = ROCModelSelector(KnowsItsPatients(), cv=cv)
    rows = np.c_[X, GROUPS]
    with pytest.warns(UserWarning, match="flags every training row"):
        selector.fit(rows, y, groups=[f"patient {g}" for g in GROUPS])
    assert (selector.oof_scores_ < 1).all()
    assert (selector.predict_proba(rows)[:, 1] == 1).all()


@pytest.mark.filterwarnings("ignore:The groups parameter is ignored")
def test_park_is_split_by_patient(data_dir):
    table = pd.read_csv(data_dir / "paper/park.csv")
    subjects = pd.read_csv(data_dir / "reference/park_subjects.csv").iloc[:, -1]
    target = table.pop("target")
    selector = ROCModelSelector(GaussianNB(), criterion="auc")
    assert 0.6 < selector.fit(table, target, groups=subjects).best_score_ < 1
    with pytest.raises(ValueError, match="groups on both sides"):
        selector.set_params(cv=StratifiedKFold()).fit(table, target, groups=subjects)


def test_folds_need_not_cover_every_row():
    assert (
        ROCModelSelector(GaussianNB(), cv=TimeSeriesSplit(3)).fit(X, y).n_splits_ == 3
    )


@pytest.mark.parametrize("n_positive", [2, 3])
def test_automatic_folds_shrink_to_the_smaller_class(n_positive):
    selector = ROCModelSelector(LogisticRegression())
    few = np.arange(90) < n_positive
    assert selector.fit(X, few).n_splits_ == n_positive
    assert selector.fit(X, n_positive > GROUPS, groups=GROUPS).n_splits_ == n_positive
    weight = (GROUPS >= 5) | few
    assert selector.fit(X, GROUPS < 5, weight).n_splits_ == n_positive


def test_two_rows_of_each_class_are_enough():
    selector = ROCModelSelector(LogisticRegression()).fit(
        [[0], [1], [2], [3]], [0, 0, 1, 1]
    )
    assert selector.predict([[-5], [9]]).tolist() == [0, 1]


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"estimator": []}, "empty list: there are no candidates"),
        ({"param_grid": []}, "empty list: there are no candidates"),
        ({"param_grid": {"tol": 1}}, "param_grid is not valid"),
        ({"param_grid": {"depth": [1]}}, "Invalid parameter 'depth'"),
        ({"estimator": [GaussianNB()]}, r"\(name, classifier\) pairs"),
        ({"estimator": GaussianNB}, "classifier instance"),
        ({"estimator": [("a", SVC()), ("a", SVC())]}, "two candidates with the name"),
        ({"estimator": [("a", SVC())], "param_grid": {}}, "param_grid must be None"),
        ({"estimator": [("a", SVC())], "param_grid": {"C": [1]}}, r"names \['a'\]"),
        ({"criterion": get_scorer("roc_auc")}, r"function of \(y_true, y_score\)"),
        ({"threshold": MinSensitivity(0.99, confidence=0.9)}, "at least 230 positive"),
        ({"estimator": LinearRegression()}, "neither decision_function"),
        ({"criterion": "accuracy"}, "criterion must be one of"),
        ({"threshold": "roc_auc"}, "'youden', 'kde', MinSensitivity"),
        ({"threshold": 1.5}, r"threshold must be a number in \[0, 1\]"),
        ({"bandwidths": []}, "bandwidths"),
        ({"stability": -1}, "stability"),
        ({"pos_label": 2}, "pos_label=2"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"verbose": -1}, "verbose"),
        ({"memory": 3}, "memory"),
        ({"cv": 1}, "cv must be an integer of at least 2"),
        ({"cv": [(range(90), range(45))]}, "tests on rows that it trains on"),
        ({"prevalence": 1}, "prevalence must be a number"),
        ({"cv": []}, "cv gave no splits"),
        ({"cv": LeaveOneOut()}, "Every test fold of cv has only one class"),
    ],
)
def test_bad_parameter_is_named_before_any_fit(params, message):
    seen = []
    with pytest.raises(ValueError, match=message):
        ROCModelSelector(**{"estimator": spy(seen), **params}).fit(X, y)
    assert not seen


@pytest.mark.parametrize(
    ("cv", "data", "message"),
    [
        (KFold(2), {"y": GROUPS > 10}, "training fold of split 1 has only one class"),
        (KFold(4), {"groups": GROUPS}, "groups on both sides"),
        (5, {"groups": GROUPS[1:]}, "groups has 89 entries"),
        (5, {"groups": [None, *GROUPS[1:]]}, "groups contains a missing"),
        (5, {"groups": y}, "at least 2 groups"),
        (5, {"y": np.arange(90) == 0}, "at least 2 rows"),
        (5, {"y": np.ones(90)}, "only 1 class"),
        (5, {"y": GROUPS % 3}, "Only binary classification is supported"),
        (5, {"y": y[1:]}, "inconsistent numbers of samples"),
    ],
)
@pytest.mark.filterwarnings("ignore:The groups parameter is ignored")
def test_bad_data_is_named(cv, data, message):
    with pytest.raises(ValueError, match=message):
        ROCModelSelector(GaussianNB(), cv=cv).fit(**{"X": X, "y": y, **data})


def test_a_parameter_of_a_listed_candidate_cannot_be_set():
    selector = ROCModelSelector([("a", LogisticRegression())])
    with pytest.raises(ValueError, match="estimator is a list"):
        selector.set_params(estimator__a__tol=2)
