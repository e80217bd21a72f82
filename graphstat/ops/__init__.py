"""Facts about TensorFlow 2.22's ops. tools/make_op_facts.py writes the tables."""
