"""A scorecard: whole points for a few bands of a few columns.

`bins` cuts each feature at round values, and `steps` lists the yes-or-no conditions
that those allow. `search` chooses the steps that best follow the classifier's risks.
`points` rounds them into a `Card`, which `wording` and `display` show to a reader.
`fitting` runs these in turn, and calibrates the result.
"""
