"""Turn a `Table` into the inputs of the networks' first layer."""
