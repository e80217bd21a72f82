"""Each rewrite takes a body and gives a new one. `views.py` chains them into the model and the optimized view."""
