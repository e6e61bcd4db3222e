.. _arena:

Tables that chose nothing
-------------------------

::

    python benchmarks/arena.py --data-dir DATA --plot doc/benchmarks/arena.png \
        --peers "ROCModelSelector()" LightGBM "logistic regression"

This was run once, with the defaults final. Eight of the 24 tables are also among those that we
tuned on, so the other 16 are given apart.

.. csv-table::
   :header: Model, AUC on 24, AUC on 16, Log loss on 24, Seconds, Time

   ``ROCModelSelector()``, .8307, .8352, .325, 24, 12.5
   ``AUCMLPClassifier``, .8280, .8317, .329, 1.9, 1
   LightGBM, .8121, .8198, .372, 0.41, 0.21
   logistic regression, .7848, .7830, .395, 0.10, 0.05
   published: the best of 68 methods, .8357, .8393, , ,
   "published: CatBoost, tuned and ensembled", .8301, .8364, , ,
   "published: CatBoost, default", .8299, .8358, , ,

.. image:: /benchmarks/arena.png
   :alt: Mean test AUC against fit time on the 24 tables

The portfolio leads the classifier by .003 ± .001, and on 20 tables. Ten published methods are
ahead of it: AutoGluon, foundation models and tuned RealMLP. It passes every published tree
model on the 24, but not CatBoost on the 16. Its slowest fit, on 87,000 rows with 16
categorical columns, took ten minutes, or 50 times the classifier's.

The published figures are TabArena's for its first split. Those methods are bagged over eight
folds and ran on other machines, so their times do not compare. The split was regenerated, and
one split of 24 tables is not TabArena's leaderboard.

The tuning tables
-----------------

::

    python benchmarks/broad.py --data-dir DATA  # then with --group check, and with --rare

**These favour us:** our defaults were chosen on them, and the peers' were not. Each cell has
the mean AUC, then the log loss or, for rare outcomes, the average precision.

@@TUNING@@

``benchmarks/quality.py`` compares the models set by set, under the paper's protocol.

Hard cases
----------

::

    python benchmarks/hard_cases.py --data-dir DATA

Three kinds of table on which one member alone does poorly. The two made-up ones are means
over six draws, and ``mammography`` over five folds. All three guided the choice of members.

.. csv-table::
   :header: Table, Measure, The default blend, ``blend=False``

   "a 4 × 4 checkerboard, 500 rows", AUC, .994, .824
   "3 useful columns of 200, 300 rows", AUC, .960, .854
   "``mammography``, 2% positives", average precision, .757, .703

.. _ablation:

What each ingredient adds
-------------------------

::

    python benchmarks/ablation.py --data-dir DATA
    python benchmarks/ablation.py --data-dir DATA --group large --folds 2 --seeds 1

The change in mean test AUC from ``blend=False``, under the paper's protocol, with its
standard error over the sets. Below the first three rows, each changes one thing in that
single member.

.. csv-table::
   :header: Change, paper, large

   the default blend, +.002 ± .004, +.002 ± .001
   "the blend, smooth AUC in every member", −.001 ± .002, +.001 ± .001
   "the blend, log loss in every member", .000 ± .004, +.003 ± .001
   ``n_bins=1``, −.012 ± .005, −.013 ± .007
   standardised columns and no other preprocessing, −.015 ± .006, −.013 ± .006
   ``column_decay=4``, −.017 ± .006, +.001 ± .000
   ``column_dropout=0.3``, −.009 ± .008, −.008 ± .004
   ``alpha=0``, −.014 ± .006, .000 ± .000
   ``n_networks=1``, −.007 ± .003, −.005 ± .002
   no hidden layer, −.007 ± .004, −.022 ± .010
   ``Adam(averaging=0)``, not used, −.002 ± .002
   ``n_iter_no_change=10``, −.002 ± .001, +.001 ± .001
   ``early_stopping=False``, −.004 ± .001, .000 ± .003
   ``loss="log_loss"``, −.003 ± .004, +.001 ± .001
   ``loss="rms"``, −.002 ± .004, −.001 ± .002
   ``loss="auc"``, −.018 ± .006, −.023 ± .006
   ``solver="bp"``, −.003 ± .002, −.010 ± .005
   ``solver="rprop"``, −.001 ± .001, −.003 ± .001
   ``solver="sa"``, −.007 ± .004, not run
   ``solver="ga"``, −.006 ± .003, not run

One member's strength comes from the quantile bins, the weight decay and the mean over
networks. Column decay and dropout do not help a lone member on average: they suit some
tables, and the blend weighs such members by their held-out scores.

**The AUC loss adds no measurable AUC.** In one member, the smooth AUC ties with the log
loss. In a blend, the log loss throughout does about as well as the default's mixture, and
the smooth AUC throughout a little worse.

.. _few-false-alarms:

Few false alarms
----------------

::

    python benchmarks/partial_auc.py --data-dir DATA

The standardised partial AUC over five folds and three seeds. Each loss trains a single
member.

.. csv-table::
   :header: Set, ``max_fpr``, ``"smooth_auc"``, ``PartialAUC``, ``"log_loss"``, The default blend

   mammography, 0.1, .914, .917, .923, .923
   mammography, 0.02, .825, .837, .849, .855
   spambase, 0.1, .954, .955, .957, .959
   spambase, 0.02, .873, .878, .880, .887

``PartialAUC`` improves on the smooth AUC. But on these sets the log loss is as good or
better, and so is the blend. The width of the tail that ``PartialAUC`` counts was tuned on
eight sets, ``mammography`` among them.
