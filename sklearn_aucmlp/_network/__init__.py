"""Train the networks of one member of the blend.

A member has several networks of one shape, which are stored and computed together.
`network` runs them, `objective` presents them to a solver, and `training` decides when
to stop.
"""
