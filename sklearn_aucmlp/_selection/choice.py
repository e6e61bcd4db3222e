"""The three ways in which a selector's fit ends, each of which gives a `Choice`."""

from typing import NamedTuple

import numpy as np

from .._cv.data import FitArguments
from .._cv.fitting import fit_clone
from .._cv.parallel import off_the_cluster
from .._estimator import decision
from .._table.rows import take_rows
from .._utils.caller import unusual_values_expected
from .._utils.typing import Array
from . import results
from .blend import blend_candidates
from .candidates import Candidate
from .options import Options
from .results import Standings
from .search import Search
from .summary import Summaries
from .winner import Winner, columns_to_match, shift_log_odds


class Choice(NamedTuple):
    """What a selector keeps of its fit."""

    winner: Winner
    weights: Array  # (n_candidates,)
    oof_scores: Array  # (n_samples,)
    standings: Standings


def choose_best(search: Search, summaries: Summaries) -> Choice:
    """Refit the best candidate, with the cut-off of its out-of-fold scores."""
    candidates = search.candidates
    standings = results.tabulate(
        candidates, summaries, search.evaluator, search.options
    )
    finished = results.succeeded(summaries)
    results.check_rule_is_met(candidates, finished, standings.ranking)
    index = standings.best_index
    best = finished[index]
    assert best.pooled is not None  # The leader keeps its scores.
    pooled = shift_log_odds(best.pooled, best.shift if best.cuts_probability else 0)

    estimator = search.refit(index)
    winner = Winner(
        estimator=estimator,
        pos_index=search.data.target.pos_index,
        threshold=best.threshold,
        cuts_probability=best.cuts_probability,
        shift=best.shift,
        column_names=columns_to_match(estimator, search.data.X),
    )
    weights = np.zeros(len(candidates))
    weights[index] = 1
    if best.rankings_differ:
        results.warn_of_two_rankings(candidates[index], best.cuts_probability)
    results.warn_if_frozen(candidates, weights)
    _try_cut_off(winner, search, pooled)
    return Choice(
        winner=winner,
        weights=weights,
        oof_scores=search.evaluator.by_row(pooled),
        standings=standings,
    )


def blend_all(search: Search, summaries: Summaries) -> Choice:
    """Blend the candidates, with the cut-off of the blend's out-of-fold risks."""
    candidates = search.candidates
    evaluator = search.evaluator
    blend = blend_candidates(search, summaries)
    standings = results.tabulate(candidates, summaries, evaluator, search.options)
    pooled = blend.out_of_fold_risk[evaluator.rows]
    winner = Winner(
        estimator=blend.classifier,
        pos_index=search.data.target.pos_index,
        threshold=evaluator.find_cut_off(pooled, probability=True),
        column_names=columns_to_match(blend.classifier, search.data.X),
    )
    # The plots draw the blend first, under the index after the last candidate's.
    index = len(candidates)
    standings = standings._replace(
        ranking=[index, *standings.ranking],
        curves=standings.curves | {index: evaluator.curves(pooled, winner.threshold)},
    )
    results.warn_if_frozen(candidates, blend.weights)
    _try_cut_off(winner, search, pooled)
    return Choice(
        winner=winner,
        weights=blend.weights,
        oof_scores=blend.out_of_fold_risk,
        standings=standings,
    )


def fit_portfolio(portfolio: Candidate, data: FitArguments, options: Options) -> Choice:
    """Fit the portfolio once, with a cut-off from its own held-out folds.

    Those folds also stop its networks and weigh its members, so their scores flatter
    it: on noise they have an AUC well above 0.5. No figure is made of them.
    """
    portfolio.estimator.set_params(
        threshold=options.threshold, n_jobs=options.n_jobs, verbose=options.verbose
    )
    estimator = fit_clone(portfolio.estimator, data)
    winner = Winner(
        estimator=estimator,
        pos_index=data.target.pos_index,
        threshold=estimator.threshold_,
    )
    # Like any winner, it predicts at 0.5 by itself.
    estimator.threshold = estimator.threshold_ = decision.DEFAULT_THRESHOLD
    return Choice(
        winner=winner,
        weights=np.ones(1),
        oof_scores=np.full(len(data.target.positive), np.nan),
        standings=results.untested(portfolio, options.criterion),
    )


def _try_cut_off(winner: Winner, search: Search, pooled: Array) -> None:
    """Try the cut-off on the final model's training rows, and warn if it fails.

    `pooled` holds the out-of-fold scores on which the cut-off was found.
    """
    data = search.data
    rows = decision.rows_to_try(data.target)
    is_all = len(rows) == len(data.target.positive)
    with off_the_cluster(), unusual_values_expected():
        scores = winner.scores(data.X if is_all else take_rows(data.X, rows))
    tested = search.evaluator.tested
    counted = tested.weight_or_ones > 0
    decision.warn_if_threshold_fails(
        search.options.threshold,
        winner.threshold,
        tried=(data.target.positive[rows], scores),
        found=(tested.positive[counted], pooled[counted]),
    )
