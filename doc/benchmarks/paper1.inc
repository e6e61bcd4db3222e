The experiment of Ramos-Pollán and colleagues
---------------------------------------------

::

    python benchmarks/paper1.py --data-dir DATA

Plain logistic networks are trained on the RMS error and on the AUC error, from the same
initial weights, on standardised columns and the protocol's ten folds. The paper's grid took
50 machines four days. This one takes two cores 20 minutes:

- 16 configurations for each set and loss instead of 90: four solvers, two settings of each,
  and hidden layers of (2d + 1) or (2d + 1, d) units for d columns.
- 300 epochs for bp and rprop, and about 2,000 candidates for sa and ga. The paper's example
  for sa allows 150,000.

Balancing changes only the gradient, so for sa and ga it makes no difference.

Table 4
~~~~~~~

Mean test AUC over all configurations. The gain is the paper's eq. 11, averaged over sets.

.. csv-table::
   :header: Set, Paper: RMS, Paper: AUC error, RMS, As printed, Balanced

   pgene, .742, .731, .851, .807, .806
   mmass, .781, .827, .876, .881, .877
   heartsl, .795, .854, .887, .883, .864
   liver, .622, .707, .704, .701, .730
   bcwd, .900, .903, .989, .988, .988
   pimadiab, .704, .741, .801, .789, .806
   tictac, .733, .786, .849, .811, .906
   echocard, .566, .623, .674, .742, .688
   haber, .629, .674, .622, .680, .689
   park, .840, .846, .871, .876, .911
   glass, .876, .899, .961, .952, .956
   spectf, .673, .712, .740, .778, .795
   **mean**, .738, .775, .819, .824, .835
   **gain**, , +5.86%, , +1.06%, +2.29%
   mean of bp and rprop, .696, .739, .853, .826, .847
   gain, , +7.22%, , −2.50%, −0.41%
   mean of sa and ga, .781, .812, .784, .822, .822
   gain, , +4.49%, , +5.38%, +5.38%

Each solver
~~~~~~~~~~~

Wilcoxon's signed-rank test over the twelve sets, not corrected for being one of six.

.. csv-table::
   :header: Solver, RMS, AUC error, Sets won, p

   bp as printed, .863, .815, 2, 0.027
   bp balanced, .863, .858, 3, 0.15
   rprop as printed, .844, .838, 7, 0.91
   rprop balanced, .844, .837, 5, 0.52
   sa, .816, .841, 7, 0.30
   ga, .753, .803, 11, 0.0015

.. image:: /benchmarks/paper1.png
   :alt: Test AUC with the AUC error against that with the RMS error, for each solver

The paper's gain holds for ga, and for sa it has the right sign but is within chance. It does
not hold for bp and rprop: our RMS baseline is far stronger than the paper's, and eq. 10 as
printed makes bp worse.

Table 5
~~~~~~~

Correlations over the sets. Each cell reads paper / as printed, then balanced if it differs.
The spread is the standard deviation over configurations.

.. csv-table::
   :header: Pair, bp, rprop, sa, ga, all

   gain and class skew, −.26 / −.01 / .47, .26 / .09 / .34, .10 / .52, −.21 / .56, −.03 / .49 / .67
   gain and RMS mean, −.37 / −.49 / −.69, −.87 / −.67 / −.23, −.66 / −.49, −.55 / −.71, −.72 / −.68 / −.61
   gain and RMS spread, .06 / .46 / .65, .45 / .50 / .14, .36 / −.01, .21 / .19, .18 / −.34 / .15
   the two spreads, .88 / −.14 / .31, .63 / .14 / .48, .88 / .89, .83 / .62, .68 / .93 / .86
   the two means, .85 / .84 / .98, .96 / .84 / .98, .98 / .80, .96 / .93, .97 / .96 / .96

As in the paper, the gain is greatest where the RMS error does worst. Unlike there, it grows
with the class skew. Twelve sets make every one of these rough.
