"""TensorFlow's own files: GraphDefs, MetaGraphs, SavedModels and event files, as binary or as text."""
