.. _arena:

The TabArena tables
-------------------

::

    python benchmarks/peers.py arena --data-dir DATA --plot doc/benchmarks/arena.png

This was run once, with the defaults final. Eight of the 24 tables are also among those that we
tuned on, so the other 16 are given apart.

.. csv-table::
   :header: Model, AUC on 24, AUC on 16, Log loss on 24, Seconds, Time

   "``blend=""trees""``, as ``ROCModelSelector()``", .8304, .8340, .325, 1.05, 2.7
   ``AUCMLPClassifier``, .8288, .8313, .327, 0.40, 1
   CatBoost, .8269, .8345, .329, 8.0, 20
   LightGBM, .8121, .8198, .372, 0.15, 0.37
   logistic regression, .7848, .7830, .395, 0.03, 0.07
   published: the best of 68 methods, .8357, .8393, , ,
   published: bagged CatBoost, .8299, .8358, , ,

.. image:: /benchmarks/arena.png
   :alt: Mean test AUC against fit time on the 24 tables

The trees add .0016 ± .0008, and take at most 5.5 times the classifier's time. Ten published
methods are ahead: AutoGluon, foundation models and tuned RealMLP. On the 16 tables, CatBoost is
ahead of both our models.

The published figures are TabArena's for its first split. Those methods are bagged over eight
folds and ran on other machines, so their times do not compare. The split was regenerated, and
one split of 24 tables is not TabArena's leaderboard.

The tuning tables
-----------------

::

    python benchmarks/peers.py tune check rare --data-dir DATA \
        --peers "ROCModelSelector()" LightGBM "logistic regression"

**These favour us:** our defaults were chosen on them, and the peers' were not. Each cell has
the mean AUC, then the log loss or, for rare outcomes, the average precision.

.. csv-table::
   :header: Model, ``tune``, ``check``, Rare

   ``ROCModelSelector()``, .8199 / .362, .8772 / .305, .837 / .542
   ``AUCMLPClassifier``, .8194 / .363, .8767 / .306, .835 / .538
   LightGBM, .7893 / .440, .8506 / .385, .775 / .466
   logistic regression, .7979 / .394, .8360 / .392, .775 / .456

``--peers`` also takes CatBoost and scikit-learn's other models, and ``--results FILE`` saves each fit, so
that a run can be resumed.

.. _short-benchmark:

Short models
------------

::

    python benchmarks/short.py --data-dir DATA

Under the short protocol. optbinning keeps the eight columns of highest information value, with
its default bins. The lasso's first five columns get a logistic regression. The time is a multiple
of the classifier's. Our settings were chosen on these tables.

.. csv-table::
   :header: Model, AUC, Log loss, Steps, Time

   "the classifier, on all columns", .813, .347, , 1
   ``max_columns=5``, .791, .365, , 2.6
   a card of 20 steps on eight columns, .794, .367, 18, 2.5
   a card of 10 steps, .790, .372, 10, 2.0
   optbinning, .775, .390, 33, 4.5
   a lasso's five columns, .780, .381, , 2.2

The next table has medians over 20 draws of 200 rows and 300 columns, judged on new rows. Its
first figure is for pure noise, and the others for two useful columns.

.. csv-table::
   :header: Model, Spread of the risks, Calibration slope, Sensitivity at an aim of 90%

   the classifier, .045, 1.13, 90%
   ``max_columns=5``, .019, 1.01, 89%
   a card, .004, 1.06, 93%
   ``SelectKBest(k=5)`` before the classifier, .160, 0.85, 86%

Raw tables
----------

::

    python benchmarks/raw.py --data-dir DATA

Under the broad protocol, straight from ``read_csv``, the classifier has a mean AUC of .846 in
0.6 seconds, and skrub's ``tabular_pipeline`` .830 in 1.8. The readers were tuned on these tables.

Trained on the first three quarters of the days, the classifier has an AUC of .711 on
``medical_noshow`` and .877 on ``rain_australia``. With date columns made by hand, without the
time itself, it has .710 and .876, and the same calibration. On a made-up table, ten times the
rows, words or dates take 10, 2 and 3 times as long, and 10, 4 and 4 times the memory.

Hard cases
----------

::

    python benchmarks/classifier.py hard-cases --data-dir DATA

Three kinds of table on which one member alone does poorly. The two made-up ones are means
over six draws, and ``mammography`` over five folds. All three guided the choice of members.

.. csv-table::
   :header: Table, Measure, The default blend, ``blend=False``

   "a 4 × 4 checkerboard, 500 rows", AUC, .992, .821
   "3 useful columns of 200, 300 rows", AUC, .962, .853
   "``mammography``, 2% positives", average precision, .747, .710

.. _ablation:

What each ingredient adds
-------------------------

::

    python benchmarks/classifier.py ablation --data-dir DATA

The change in mean test AUC on ``paper`` when one thing changes in the single member of
``blend=False``, with its standard error over the sets.

.. csv-table::
   :header: Change, AUC

   ``n_bins=1``, −.0115 ± .0054
   standardised columns and no other preprocessing, −.0141 ± .0056
   ``column_decay=4``, −.0170 ± .0065
   ``column_dropout=0.3``, −.0090 ± .0083
   ``alpha=0``, −.0142 ± .0065
   ``n_networks=1``, −.0073 ± .0026
   no hidden layer, −.0067 ± .0041
   ``n_iter_no_change=10``, −.0012 ± .0012
   ``early_stopping=False``, −.0033 ± .0014
   ``loss="log_loss"``, −.0028 ± .0040
   ``loss="rms"``, −.0022 ± .0040
   ``loss="auc"``, −.0158 ± .0056
   ``solver="bp"``, −.0027 ± .0022
   ``solver="rprop"``, −.0007 ± .0007
   ``solver="sa"``, −.0074 ± .0035
   ``solver="ga"``, −.0061 ± .0034

One member's strength comes from the quantile bins, the weight decay and the mean over
networks. Column decay and dropout suit only some tables, which is why the blend varies them.
**The AUC loss adds no measurable AUC:** the smooth AUC ties with the log loss.

.. _few-false-alarms:

Few false alarms
----------------

::

    python benchmarks/classifier.py partial-auc --data-dir DATA

The standardised partial AUC up to a false positive rate of 0.02, over five folds. Each loss
trains a single member.

.. csv-table::
   :header: Set, ``"smooth_auc"``, ``PartialAUC``, ``"log_loss"``, The default blend

   mammography, .825, .837, .850, .847
   spambase, .874, .879, .880, .886

``PartialAUC`` improves on the smooth AUC, but the log loss and the blend do better. The width
of its tail was tuned on eight sets, ``mammography`` among them.
