.. _selection-benchmark:

Choosing a model and a cut-off
------------------------------

::

    python benchmarks/selection.py gain --data-dir DATA

Each of 2,040 selections (17 data sets, 40 draws, 3 seeds) takes two thirds of a set, or
500 rows at most, and chooses by five-fold cross-validation among two logistic
regressions, naive Bayes and two trees. The choice is judged by sensitivity +
specificity − 1 on up to 5,000 other rows. Every method gets the same rows and folds.

Plain ROC/Youden selection, which chooses by the Youden index and cuts at its peak,
scores 0.610. The table has the gain over that, with the standard error of the paired
differences. The selector's default is in bold.

.. csv-table::
   :header: Criterion, Youden cut-off, KDE cut-off, ``TunedThresholdClassifierCV``, Cut at 0.5

   Youden, 0, +.0045 ± .0009, −.0007 ± .0006, −.101 ± .004
   AUC, −.0003 ± .0009, +.0041 ± .0012, +.0003 ± .0010, −.101 ± .004
   separation, −.0008 ± .0006, **+.0033 ± .0010**, −.0013 ± .0009, −.099 ± .004

- The gain is real but small. The default is ahead on 12 of the 17 sets, and the standard error
  across sets is 0.0014. It loses most on ``tictac``, by 0.007.
- All of it comes from the smoothed cut-off. The separation chooses no better than the
  Youden index or the AUC.
- scikit-learn's ``TunedThresholdClassifierCV``, which tunes the same winner for balanced
  accuracy, ties with the plain cut-off.
- Tuning the cut-off at all matters far more than how.

:doc:`replication_selection` repeats the experiment of the paper behind the separation.
