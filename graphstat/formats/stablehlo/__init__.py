"""What the ops of StableHLO do, in whichever format they come."""
