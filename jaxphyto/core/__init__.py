"""What every part shares: errors, variables, the model protocol, units and progress."""
