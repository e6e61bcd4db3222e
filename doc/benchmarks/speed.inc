.. _large-tables:

Large tables
------------

::

    python benchmarks/speed.py large

Default fits of made-up tables, each in a fresh process, and tested on 200,000 new rows. Extra
memory is the peak above what the process held before, as a multiple of the input.

*Product*
    50 normal float32 columns. A row is positive if x₀·x₁ + x₂ + noise > 2.5.
*Mixed*
    30 numeric columns, some skewed or with missing values, and ten categories of 3 to 200
    levels. The signal has steps, a wave and interactions.
*Sparse*
    100,000 columns, 20 entries in a row, and a linear signal.

.. csv-table::
   :header: Table, Model, Seconds to fit, Seconds to predict, Test AUC, Extra memory

   "product, 10⁵ rows", **ours**, 9.6, 2.1, .9351, 3.9
   , histogram boosting, 6.5, 2.8, .9312, 5.1
   , LightGBM, 5.6, 1.4, .9322, 3.7
   "product, 10⁶ rows", **ours**, 29, 2.4, .9378, 2.1
   , histogram boosting, 53, 3.4, .9370, 4.7
   , LightGBM, 50, 1.4, .9374, 1.0
   , ours on two threads, 38, 4.1, .9378, 2.2
   "mixed, 10⁵ rows", **ours**, 9.2, 1.8, .8233, 2.2
   , histogram boosting, 7.9, 4.3, .7923, 4.8
   , LightGBM, 7.7, 3.1, .8017, 3.4
   "mixed, 10⁶ rows", **ours**, 75, 1.7, .8360, 2.5
   , histogram boosting, 69, 4.2, .8297, 5.2
   , LightGBM, 59, 3.5, .8314, 1.6
   "sparse, 10⁵ rows", **ours**, 28, 3.5, .7586, 14

At 100,000 rows the default still blends three members. A second thread did not help on these
shared cores. On the sparse table the weights take the memory, not the rows.

One row
-------

::

    python benchmarks/speed.py one-row

Microseconds for ``predict_proba`` on one row, with six members in the blend: the best of 15
rounds.

.. csv-table::
   :header: Input, Ours, ``LogisticRegression``, Ratio

   array of 30 columns, 643, 595, 1.1
   pandas frame of 300, "1,957", "8,710", 0.2
   Polars frame of 300, "2,882", "2,025", 1.4

The AUC functions
-----------------

::

    python benchmarks/speed.py auc

Nanoseconds per row through the public functions, checks included: the best of seven rounds
on normal float64 scores with 30% positives. "NumPy" is a sort and ``searchsorted``.

.. csv-table::
   :header: Function, 300 rows, 10⁴ rows, 10⁶ rows, Times ``binned_auc`` at 10⁶

   ``binned_auc``, 12, 1.8, 0.74, 1
   ``auc_score``, 7.9, 7.8, 8.6, 12
   ``auc_errors``, 61, 15, 19, 25
   NumPy, 25, 13, 22, 30
   scors, 34, 34, 39, 53
   rapidstats, "2,300", 83, 56, 76
   ``roc_auc_score``, "4,700", 317, 253, 344

Outliers, infinities, denormals, 600 orders of magnitude and scores piled at 0 and 1 slow
``binned_auc`` by at most 40%. Five distinct values take nearly three times as long.
``auc_score`` is slowest on denormals, at four times its usual time.

An epoch on the AUC error
-------------------------

::

    python benchmarks/paper1.py epoch-cost --data-dir DATA

The time of an epoch on ``loss="auc"``, as a multiple of one on ``"rms"``, for one plain
network of 2d + 1 units on the twelve small sets. The first paper reports 1.5.

.. csv-table::
   :header: bp, rprop, sa, ga, mean

   1.23, 1.17, 1.04, 1.12, **1.14**
