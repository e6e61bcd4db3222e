Choosing a model and a cut-off
------------------------------

::

    python benchmarks/selection.py --data-dir DATA

Each of 2,040 selections (17 data sets, 40 draws, 3 seeds) takes two thirds of a set, or
500 rows at most, and chooses by five-fold cross-validation among two logistic
regressions, naive Bayes and two trees. The choice is judged by sensitivity +
specificity − 1 on up to 5,000 other rows. Every method gets the same rows and folds. Each
seed takes four minutes on one x86-64 core.

Plain ROC/Youden selection, which chooses by the Youden index and cuts at its peak,
scores 0.610. The table has the gain over that, with the standard error of the paired
differences. The selector's default is in bold.

.. list-table::
   :header-rows: 1
   :stub-columns: 1

   * - Criterion
     - ``"youden"`` cut-off
     - ``"kde"`` cut-off
     - ``TunedThresholdClassifierCV``
     - cut at 0.5
   * - ``"youden"``
     - 0
     - +0.0046 ± 0.0009
     - −0.0006 ± 0.0006
     - −0.101 ± 0.004
   * - ``"auc"``
     - −0.0007 ± 0.0009
     - +0.0038 ± 0.0012
     - −0.0002 ± 0.0010
     - −0.101 ± 0.004
   * - ``"separation"``
     - −0.0007 ± 0.0006
     - **+0.0035 ± 0.0010**
     - −0.0011 ± 0.0008
     - −0.099 ± 0.004

- The gain is real but small. The three seeds alone give +0.0017, +0.0066 and +0.0022,
  each ± 0.002. The default is ahead on 12 of the 17 sets, and the standard error across
  sets is 0.0014. It loses most on ``tictac``, by 0.007.
- All of it comes from the smoothed cut-off. The separation chooses no better than the
  Youden index or the AUC.
- scikit-learn's ``TunedThresholdClassifierCV``, which tunes the same winner for balanced
  accuracy, ties with the plain cut-off.
- Tuning the cut-off at all matters far more than how.

The pruned trees of Mwitondi, Moustafa and Hadi
-----------------------------------------------

::

    python benchmarks/paper2.py --data-dir DATA --figures doc/benchmarks

The paper compares three pruned trees on each of two sets, but gives neither the trees nor
its split. Each tree here is the one on the cost-complexity path whose training error is
nearest to the paper's minimum error. Only those two errors agree by construction.
Cross-validation (CV) is stratified, shuffled and tenfold.

Table 3
~~~~~~~

Each cell reads paper / training / CV; the paper has no separation.

.. csv-table::
   :header: Set, Tree, Leaves, Youden index, AUC, Least error, Separation, 1000 Var[Δ]

   pimadiab, DT-1, 48, .784 / .799 / .487, .927 / .955 / .754, .091 / .091 / .230, – / .643 / .373, 2.2
   pimadiab, DT-2, 38, .739 / .741 / .480, .909 / .937 / .755, .115 / .111 / .229, – / .606 / .368, 1.6
   pimadiab, DT-3, 14, .591 / .603 / .508, .856 / .875 / .770, .180 / .182 / .227, – / .504 / .395, 2.4
   liver, DT-1, 37, .813 / .799 / .295, .953 / .948 / .598, .090 / .096 / .333, – / .641 / .197, 2.5
   liver, DT-2, 25, .717 / .733 / .360, .907 / .914 / .645, .133 / .130 / .307, – / .584 / .252, 3.3
   liver, DT-3, 6, .458 / .463 / .323, .749 / .751 / .648, .258 / .255 / .321, – / .361 / .242, 4.0

The paper's Youden indices and AUCs are within 0.03 of the training figures and far above
the cross-validated ones. They are very likely training figures.

Which tree is picked
~~~~~~~~~~~~~~~~~~~~

In brackets: how many of 20 shuffles of the folds give that pick.

.. csv-table::
   :header: Rule, pimadiab, liver

   The paper's reading of its plots, DT-2, DT-1
   Any criterion on training rows, DT-1, DT-1
   Youden index in CV, DT-3 (17), DT-2 (19)
   AUC in CV, DT-3 (20), DT-3 (13)
   Separation in CV, DT-3 (17), DT-2 (16)

On held-out rows no criterion makes the paper's picks: all prefer smaller trees. The least
Var[Δ] in the table does fall on the paper's picks, but a variance of ten folds is too
noisy to read much into. The lead in separation over the runner-up is within chance on
both sets (p = 0.49 and 0.85).

Figures 1 and 2
~~~~~~~~~~~~~~~

The error in the right-hand panels is that of the tree's own ``predict``.

.. image:: /benchmarks/paper2_trees.png
   :alt: ROC curves of the three trees, and training and validation error against size

.. image:: /benchmarks/paper2_pimadiab.png
   :alt: Densities of ROC differences on pimadiab at three bandwidths

.. image:: /benchmarks/paper2_liver.png
   :alt: Densities of ROC differences on liver at three bandwidths

Coverage of the AUC interval
----------------------------

::

    python benchmarks/interval_coverage.py

The share of 10,000 samples of normal scores in which the 95% interval of
:func:`~sklearn_aucmlp.metrics.auc_interval` holds the true AUC. The standard error is 0.2
to 0.4 points. With only ten positives, both methods are too sure of themselves.

.. csv-table::
   :header: True AUC, Positives, Negatives, logit (default), wald

   0.80, 50, 50, 95.5%, 93.8%
   0.80, 50, 500, 94.8%, 93.9%
   0.80, 10, 100, 92.3%, 88.8%
   0.95, 50, 50, 95.0%, 89.8%
   0.95, 10, 100, 89.5%, 79.0%
