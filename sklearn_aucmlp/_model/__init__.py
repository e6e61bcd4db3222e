"""The fitted model: a schema, a blend of members, and a calibration.

Everything that is read from a fit comes from here: risks, their ranges and shifts,
explanations and the saved state. `_ensemble` trains the parts.
"""
