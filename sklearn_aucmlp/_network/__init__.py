"""One member's networks: their objective, constraints and training."""
