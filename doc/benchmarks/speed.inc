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

   "product, 10⁵ rows", **ours**, 2.0, 0.7, .9349, 3.7
   , histogram boosting, 2.4, 1.5, .9312, 5.1
   , LightGBM, 2.9, 0.6, .9322, 3.7
   "product, 10⁶ rows", **ours**, 11, 1.1, .9378, 1.9
   , histogram boosting, 25, 1.5, .9370, 4.7
   , LightGBM, 20, 0.6, .9374, 1.0
   "mixed, 10⁵ rows", **ours**, 1.6, 0.7, .8230, 1.5
   , histogram boosting, 2.7, 2.1, .7923, 4.6
   , LightGBM, 3.1, 1.5, .8017, 3.5
   "mixed, 10⁶ rows", **ours**, 13, 0.6, .8359, 2.1
   , histogram boosting, 30, 1.9, .8297, 5.2
   , LightGBM, 25, 1.5, .8314, 1.7
   "sparse, 10⁵ rows", **ours**, 5.8, 1.4, .7571, 15

On the sparse table the weights take the memory, not the rows.

With ``n_jobs=2``, the classifier and the portfolio are each 1.5 times as fast on ``adult``, and
no slower on a small table (``python benchmarks/speed.py cores --data-dir DATA``).

One row
-------

::

    python benchmarks/speed.py one-row

Microseconds for ``predict_proba`` on one row, with six members in the blend: the best of 15
rounds.

.. csv-table::
   :header: Input, Ours, ``LogisticRegression``, Ratio

   array of 30 columns, 97, 92, 1.1
   pandas frame of 300, 295, "1,592", 0.2
   Polars frame of 300, 448, 358, 1.3

With ``--data-dir``, one raw row of ``lending_club`` takes 540 microseconds, and 390 in
``onnx_inputs``. skrub's ``tabular_pipeline`` takes 90 times as long as ours.

The AUC functions
-----------------

::

    python benchmarks/speed.py auc

Nanoseconds per row through the public functions, checks included: the best of seven rounds
on normal float64 scores with 30% positives. "NumPy" is a sort and ``searchsorted``.

.. csv-table::
   :header: Function, 300 rows, 10⁴ rows, 10⁶ rows, Times ``binned_auc`` at 10⁶

   ``binned_auc``, 15, 2.7, 1.1, 1
   ``auc_score``, 9.9, 11, 9.2, 9
   ``auc_errors``, 166, 24, 32, 31
   NumPy, 42, 22, 32, 31
   scors, 50, 25, 48, 45
   rapidstats, "2,000", 109, 87, 83
   ``roc_auc_score``, "7,400", 456, 311, 296

Outliers, infinities, denormals and scores piled at 0 and 1 slow ``binned_auc`` by at most 40%,
and five distinct values by 130%. ``auc_score`` takes four times as long on denormals.

An epoch on the AUC error
-------------------------

::

    python benchmarks/paper1.py epoch-cost --data-dir DATA

The time of an epoch on ``loss="auc"``, as a multiple of one on ``"rms"``, for one plain
network of 2d + 1 units on the twelve small sets. The first paper reports 1.5.

.. csv-table::
   :header: bp, rprop, sa, ga, mean

   1.18, 1.14, 1.03, 1.05, **1.10**
