"""How far apart a score sets the two classes: the Youden index and its smooth form."""

import math
from typing import Any

from numpy.typing import ArrayLike

from ._kde import DEFAULT_BANDWIDTHS, Bandwidths, check_bandwidths, separation
from ._roc import roc_points, youden
from ._validation import check_ranking, has_both_classes


def youden_index(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    pos_label: Any = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Compute the greatest sensitivity + specificity - 1 over all cut-offs.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        Labels of two classes.
    y_score : array-like of shape (n_samples,)
        Scores, higher for the positive class.
    pos_label : label, default=None
        The positive class. None means the greater label, unless the labels say
        otherwise, as "Yes" and "no" do.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative weights. Their scale does not matter.

    Returns
    -------
    float
        The Youden index, in [0, 1]. NaN, with a warning, if there is one class only.

    See Also
    --------
    find_threshold : The cut-off at which the index is reached.
    separation_score : The same peak after smoothing.

    Examples
    --------
    >>> from sklearn_aucmlp.metrics import youden_index
    >>> youden_index([0, 1, 0, 1], [1, 2, 3, 4])
    0.5
    """
    target, score = check_ranking(y_true, y_score, pos_label, sample_weight)
    if not has_both_classes(target):
        return math.nan
    return youden(roc_points(target, score))


def separation_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    bandwidths: Bandwidths = DEFAULT_BANDWIDTHS,
    pos_label: Any = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Compute the peak of the smoothed TPR - FPR, averaged over bandwidths.

    The sequential differences of TPR and FPR along q = (TPR + FPR) / 2 are smoothed
    with a Gaussian kernel, and the running sum of their difference is a smoothed
    TPR - FPR. A broad peak keeps more of its height than a narrow one.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        Labels of two classes.
    y_score : array-like of shape (n_samples,)
        Scores, higher for the positive class. Only their order matters.
    bandwidths : float, sequence of float or "silverman", \
default=(0.4, 0.2, 0.1, 0.05, 0.025)
        Standard deviations of the kernel, in units of q. "silverman" derives one
        from the class counts.
    pos_label : label, default=None
        The positive class. None means the greater label, unless the labels say
        otherwise, as "Yes" and "no" do.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative weights. Their scale does not matter.

    Returns
    -------
    float
        The separation, between 0 and the Youden index, to which it tends as the
        bandwidth shrinks. NaN, with a warning, if there is one class only.

    See Also
    --------
    youden_index : The same peak without smoothing.

    Examples
    --------
    >>> from sklearn_aucmlp.metrics import separation_score
    >>> round(separation_score([0, 0, 1, 1], [1, 2, 3, 4], bandwidths=0.1), 2)
    0.84
    """
    check_bandwidths(bandwidths)
    target, score = check_ranking(y_true, y_score, pos_label, sample_weight)
    if not has_both_classes(target):
        return math.nan
    return separation(roc_points(target, score), bandwidths)
