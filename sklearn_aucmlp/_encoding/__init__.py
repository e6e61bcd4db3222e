"""A `Table` becomes the first layer's inputs."""
