"""What each op is and does: its row in `rows/`, and the tables that tools/make_op_facts.py writes from TensorFlow."""
