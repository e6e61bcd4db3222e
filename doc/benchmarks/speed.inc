Large tables
------------

::

    python benchmarks/scale.py --data-dir DATA

Default fits of made-up tables, each in a fresh process: the better time of two, and the peak
memory above what the process held before. The dense tables are float32; the sparse one has
20 entries in a row.

.. csv-table::
   :header: Table, Seconds, Epochs, Input MiB, Extra MiB, Process MiB

   10⁵ × 50, 6.4, 8, 19, 71, 284
   10⁶ × 50, 63, 7, 191, 401, 789
   10⁶ × 50 on two threads, 44, 7, 191, 429, 817
   sparse 10⁵ × 10⁵, 10, 14, 31, 301, 533

Over five folds, ``adult`` with its categories and gaps as they come has an AUC of 0.9269,
against 0.9271 through the protocol's encoding.

The AUC functions
-----------------

::

    python benchmarks/auc_speed.py

Nanoseconds per row through the public functions, checks included: the best of seven rounds
on normal float64 scores with 30% positives. "NumPy" is a sort and ``searchsorted``.

.. csv-table::
   :header: Function, 300 rows, 10⁴ rows, 10⁶ rows, Times ``binned_auc`` at 10⁶

   ``binned_auc``, 16, 3.0, 1.3, 1
   ``auc_score``, 11, 13, 13, 9.6
   ``auc_errors``, 140, 28, 38, 29
   NumPy, 47, 25, 38, 29
   scors, 55, 33, 103, 78
   rapidstats, "2,600", 141, 110, 84
   ``roc_auc_score``, "9,300", 561, 415, 316

Outliers, infinities, denormals, 600 orders of magnitude and scores piled at 0 and 1 slow
``binned_auc`` by at most 40%. Five distinct values take three times as long. ``auc_score`` is
slowest on denormals, at three times its usual time.

An epoch on the AUC error
-------------------------

::

    python benchmarks/epoch_cost.py --data-dir DATA --rounds 5

The time of an epoch on ``loss="auc"``, as a multiple of one on ``"rms"``, for one plain
network of 2d + 1 units on the twelve small sets. The first paper reports 1.5.

.. csv-table::
   :header: bp, rprop, sa, ga, mean

   1.16, 1.14, 1.02, 1.07, **1.10**
