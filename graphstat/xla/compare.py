"""Lays a file's marks over a prediction, so that the prediction's reasons explain them."""

from collections import Counter

from graphstat.xla.clustering import Clustering, Difference, match_clusters
from graphstat.xla.prediction import Prediction
from graphstat.xla.reasons import Exclusion, Reason


def adopt_marks(prediction: Prediction, recorded: Clustering) -> tuple[Difference, ...]:
    """The prediction gets the recorded clusters. Returns the nodes that it had elsewhere."""
    names = [node.name for node in prediction.flow.nodes if node.name not in prediction.implied]
    predicted, marks = prediction.cluster_of, recorded.cluster_of
    in_both = [name for name in names if name in predicted and name in marks]
    matches = match_clusters(Counter((predicted[name], marks[name]) for name in in_both))
    differences = []
    for name in names:
        expected = matches.get(predicted[name], "a cluster of its own") if name in predicted else None
        if marks.get(name) != expected:
            differences.append(Difference(name, marks.get(name), expected))
        if name in marks:
            prediction.exclusions.pop(name, None)
        elif name in predicted:
            prediction.exclusions[name] = Exclusion(Reason.DIFFERS, "it would be in a cluster")
    prediction.cluster_of = dict(marks)
    return tuple(differences)
