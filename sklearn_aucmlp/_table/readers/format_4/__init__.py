"""How models of formats 1 to 4 parse numbers and dates.

Their networks learnt from these readings, faults included, so they must not change. No
new fit uses them.
"""
