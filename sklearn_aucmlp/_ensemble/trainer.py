"""The steps of a fit, from rows that have been read to a `FittedModel`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit

from .._estimator import decision
from .._inspection.shift import learn_histograms
from .._model.background import learn_profile
from .._model.blend import Blend
from .._model.calibration import Calibration
from .._model.fingerprint import take_fingerprint
from .._model.member import Profile
from .._model.model import FittedModel
from .._model.networks import Networks
from .._model.risk_shift import summarise_risks
from .._network.folds import Folds, choose_folds
from .._table.target import Target
from .._utils.columns import Columns
from .._utils.typing import Array, Mask
from ..metrics._rules import Rule
from . import discovery
from .blending import fit_blend
from .built_in import OtherMembers
from .data import EncodedRows
from .fitting import MemberFit
from .forest import fit_forest
from .parallel import fit_members
from .plan import Plan


class Fit(NamedTuple):
    """A trained and calibrated blend, with all that its training showed.

    Attributes
    ----------
    data : EncodedRows
        The rows, with any pairs that were found.
    hidden : list of int
        The positions of the numbers that the members were not shown.
    folds : Folds
    other_members : OtherMembers
    members : list of MemberFit
    blend : Blend
    calibration : Calibration
    score, log_odds : ndarray
        Those of the validation rows if any were given, and else of the training rows.
        They are out of fold if folds were held out, and NaN for a row in none.
    """

    data: EncodedRows
    hidden: list[int]
    folds: Folds
    other_members: OtherMembers
    members: list[MemberFit]
    blend: Blend
    calibration: Calibration
    score: Array
    log_odds: Array

    @property
    def shown(self) -> EncodedRows:
        """The rows as the members saw them."""
        return self.data.with_features(self.data.schema, self.hidden)

    def profile(self) -> Profile:
        """Return what explanations need to know of the columns."""
        return learn_profile(self.blend.network_encoders, self.data.train.table.numbers)


@dataclass(frozen=True)
class Trainer:
    """Runs the steps of a fit with one estimator's settings."""

    plan: Plan
    prevalence: float | None
    seed: int
    n_jobs: int | None
    verbose: int = 0

    def fit(self, data: EncodedRows) -> Fit:
        """Train the networks, with any pairs that they need, and then any trees."""
        fit = self.fit_networks_with_pairs(data)
        return self.add_trees(fit) if self.plan.has_trees else fit

    def fit_networks_with_pairs(self, data: EncodedRows) -> Fit:
        """Fit, and fit again if other features would explain the held-out mistakes."""
        if not self.plan.discovers or sparse.issparse(data.train.table.numbers):
            return self.fit_networks(data)
        schema = data.schema
        directions = self.plan.column_directions(schema)
        times = discovery.optional_times(schema, directions)
        fit = self.fit_networks(data, hidden=times)

        # The residuals need risks at the rows' own class balance, so undo the shift to
        # the prevalence.
        risk = expit(fit.log_odds - self.held_out_target(data).prevalence_shift)
        held_out = data.validation or data.train
        rows = discovery.held_out_residuals(held_out, risk, self.seed)
        unused = [time for time in times if not discovery.explains_mistakes(rows, time)]
        found = discovery.find_pairs(schema, rows, directions)
        if not found and unused == times:
            return fit
        schema = replace(schema, pairs=schema.pairs + found)
        return self.fit_networks(data.with_features(schema, []), hidden=unused)

    def fit_networks(
        self,
        data: EncodedRows,
        hidden: Sequence[int] = (),
        *,
        previous: Sequence[Networks] = (),
        other_members: OtherMembers | None = None,
        shown_by_fold: Mask | None = None,
    ) -> Fit:
        """Train and blend the networks. A warm start gives the `previous` ones."""
        shown = data.with_features(data.schema, list(hidden)) if hidden else data
        other_members = other_members or self.plan.other_members(shown)
        recipes = self.plan.recipes(data.schema, other_members)
        first = recipes[0]
        hold_out = first.stopping.on_validation and data.validation is None
        folds = choose_folds(data.train.target, first.n_networks, hold_out, data.seed)
        members = fit_members(
            shown,
            folds._replace(shown=shown_by_fold),
            recipes,
            previous=previous,
            seed=self.seed,
            n_jobs=self.n_jobs,
            verbose=self.verbose,
        )
        shown.free_inputs()
        blended = fit_blend(members, self.held_out_target(data))
        return Fit(
            data=data,
            hidden=list(hidden),
            folds=folds,
            other_members=other_members,
            members=members,
            blend=blended.blend,
            calibration=blended.calibration,
            score=blended.score,
            log_odds=blended.log_odds,
        )

    def add_trees(self, fit: Fit) -> Fit:
        """Grow the trees on the networks' rows and folds, and blend them in."""
        trees = fit_forest(
            fit.shown,
            fit.folds,
            directions=self.plan.directions(fit.data.schema),
            seed=self.seed,
            n_jobs=self.n_jobs,
            verbose=self.verbose,
        )
        blended = fit_blend(fit.members, self.held_out_target(fit.data), trees)
        return fit._replace(
            members=[*fit.members, trees],
            blend=blended.blend,
            calibration=blended.calibration,
            score=blended.score,
            log_odds=blended.log_odds,
        )

    def held_out_target(self, data: EncodedRows) -> Target:
        """Return the target of the calibration rows, weighted to any prevalence."""
        return (data.validation or data.train).target.at_prevalence(self.prevalence)

    def make_model(self, fit: Fit) -> FittedModel:
        """Add to a blend what is needed to explain it and to monitor later rows."""
        schema = fit.data.schema
        table, target = fit.data.train
        weight = target.at_prevalence(self.prevalence).population_weight
        held_out_weight = self.held_out_target(fit.data).population_weight
        return FittedModel(
            schema=schema,
            blend=fit.blend,
            calibration=fit.calibration,
            n_folds=fit.folds.n_folds,
            profile=fit.profile(),
            histograms=learn_histograms(schema, table, weight),
            risks=summarise_risks(fit.score, fit.log_odds, held_out_weight),
            fingerprint=take_fingerprint(schema, table, target.positive),
        )

    def describe_members(self, fit: Fit) -> Columns:
        """Return the classifier's ``members_``."""
        params = self.plan.changes(fit.other_members)
        if self.plan.has_trees:
            params.append({"blend": "trees"})
        n_iter = []
        best_iter = []
        for member in fit.members:
            history = member.history  # Trees have none.
            n_iter.append(len(history.losses) if history else np.nan)
            best_iter.append(history.best_epoch if history else np.nan)
        return {
            "params": np.array(params),
            "weight": fit.blend.weights.copy(),
            "auc": np.array([member.auc for member in fit.members]),
            "n_iter": np.array(n_iter),
            "best_iter": np.array(best_iter),
        }

    def find_cut_off(self, threshold: float | Rule, fit: Fit) -> float:
        """Find the cut-off on the held-out log-odds, and try it on the final model."""
        if threshold == decision.DEFAULT_THRESHOLD:
            return decision.DEFAULT_THRESHOLD
        scored = ~np.isnan(fit.log_odds)
        held_out = self.held_out_target(fit.data).take(scored)
        risk = expit(fit.log_odds[scored])
        cut = decision.resolve_threshold(threshold, held_out, risk)

        table, target = fit.data.train
        rows = decision.rows_to_try(target)
        final_risk = expit(fit.calibration.log_odds(fit.blend.score(table.take(rows))))
        decision.warn_if_threshold_fails(
            threshold,
            cut,
            tried=(target.positive[rows], final_risk),
            found=None if fit.data.validation else (held_out.positive, risk),
        )
        return cut
