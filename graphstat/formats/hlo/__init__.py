"""XLA's HLO, as text or as a proto. docs/hlo.md says how it becomes a Graph."""
