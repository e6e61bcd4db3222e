Model selection from ROC differences
------------------------------------

K. S. Mwitondi, R. E. Moustafa and A. S. Hadi, *A data-driven method for selecting optimal
models based on graphical visualisation of differences in sequentially fitted ROC model
parameters*.

From the paper to the code
~~~~~~~~~~~~~~~~~~~~~~~~~~

.. list-table::
   :header-rows: 1

   * - In the paper
     - Public name
     - Code
   * - Eq. 1, 5 and 6: misclassification error
     - ``neg_error`` of ``roc_scorer``
     - ``least_error`` in ``metrics/_roc.py``
   * - Eq. 2 and 3: cost-complexity pruning
     - ``ccp_alpha`` of scikit-learn's trees
     - ``benchmarks/paper2.py``
   * - Eq. 4: sensitivity and specificity
     - :func:`~sklearn_aucmlp.metrics.find_threshold`
     - ``roc_points`` in ``metrics/_roc.py``
   * - Eq. 7: Youden index
     - :func:`~sklearn_aucmlp.metrics.youden_index`
     - ``youden`` in ``metrics/_roc.py``
   * - Eq. 8: Var[Δ]
     - ``var_delta`` in ``cv_results_``
     - ``_selection/results.py``
   * - Section 3.2: D, sequential TP and FP differences, the bandwidth sweep, Silverman's
       rule
     - :func:`~sklearn_aucmlp.metrics.separation_score`
     - ``metrics/_kde.py``
   * - Figure 1: ROC curves
     - :class:`~sklearn_aucmlp.plotting.ROCCurvesDisplay`
     - ``plotting/_roc_curves.py``
   * - Figure 2: densities and rugs
     - :class:`~sklearn_aucmlp.plotting.ROCDifferencesDisplay`
     - ``plotting/_differences.py``

Departures
~~~~~~~~~~

The choice is automatic.
    The paper's last step is to look at the plots, which cannot run inside a
    cross-validation. The :ref:`separation <separation>` is this project's own way to put
    a number on "best separates the groups".
The TP and FP differences are smoothed along the curve.
    The paper takes densities of their values. Without ties, every difference is 0 or one
    over the class's size, so those densities are the same for every model. What tells
    models apart is where on the curve the steps fall. The density of the values of D is
    drawn as in the paper.
Curves share a grid.
    A tree has a few ROC points and a network has one for each row. On an even grid of
    (TPR + FPR) / 2, a bandwidth means the same for both.
Silverman's rule gets a fixed σ and a balanced n.
    Positions on the grid are uniform, so σ is 1/√12. Both classes weigh the same there,
    so n is 4PN / (P + N), which the smaller class limits.
The smoothed curve also gives a cut-off.
    The paper uses its densities only to choose a model. The ``"kde"`` rule is an
    addition, and it is where the measured gain comes from.
Candidates are judged on held-out rows.
    The paper's Table 3 matches training figures, which always favour the largest tree;
    see :doc:`benchmarks`.
Var[Δ] is the variance of the error across folds.
    Δ is the error minus the Bayes error. That is unknown but constant, so it drops out.
Sensitivity is not one minus specificity.
    The text under eq. 4 says that it is. The code follows the equation itself.
