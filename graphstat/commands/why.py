"""Why is this node unclustered? Why are these two apart?"""

from dataclasses import replace

from graphstat.analyses.clusters.analysis import Explained
from graphstat.analyses.clusters.explain import Explainer, Explanation
from graphstat.diagnostics import Diagnostic, diagnostic
from graphstat.errors import GraphstatError, shorten, suggestions
from graphstat.graph.dataflow import Dataflow
from graphstat.graph.lookup import find_nodes, name_among, rewrite_in_words, rewrite_of
from graphstat.program import Program
from graphstat.reports.report import Column, Report, Table, facts_of


def answer(program: Program, node: str, other: str | None = None) -> Explanation:
    changed = [found for written in (node, other) if written and (found := rewrite_of(program.graph, written))]
    for name, rewrite in changed:
        can_be_paired = rewrite.successor or name in program.flows[None].index
        if rewrite.reason != "renamed" and (other is None or not can_be_paired):
            evidence = (name, rewrite.successor) if rewrite.successor else (name,)
            message = rewrite_in_words(name, rewrite)
            return Explanation(rewrite.reason, message, evidence, diagnostics=program.diagnostics)
    successors = {name: rewrite.successor for name, rewrite in changed if rewrite.successor}
    node = successors.get(name_among(node, successors) or "", node)
    other = other and successors.get(name_among(other, successors) or "", other)
    flow, diagnostics = _body_of(program, [node] if other is None else [node, other])
    diagnostics = [*diagnostics, *(diagnostic("rewritten", rewrite_in_words(*found)) for found in changed)]
    explained = program.clusters_of(flow).explained
    explainer = Explainer(explained.prediction)
    first, cluster = _find(explained, node)
    if other is not None:
        explanation = explainer.pair(first, _find(explained, other)[0])
    else:
        explanation = explainer.cluster(cluster) if cluster else explainer.node(first)
    name = explained.prediction.flow.nodes[first].name
    places = [row.predicted or "unclustered" for row in explained.differences or () if row.name == name]
    disagreement = [diagnostic("predicted-elsewhere", name, place) for place in places]
    return replace(explanation, diagnostics=(*diagnostics, *disagreement, *explained.clustering.diagnostics))


def _body_of(program: Program, given: list[str]) -> tuple[Dataflow, list[Diagnostic]]:
    """The entry, unless those that are nodes of the file are in another body."""
    everywhere = {node.name for _, nodes in program.graph.bodies() for node in nodes}
    in_file = [written for written in given if name_among(written, everywhere) is not None]
    is_in_entry = all(name_among(written, program.entry[0].index) is not None for written in in_file)
    if is_in_entry or program.selection.function is not None:
        return program.entry
    flow, _ = find_nodes(program.flows, in_file)
    body = f"the function {flow.name}" if flow.name else "the main graph"
    return flow, [*program.diagnostics, diagnostic("body", body)]


def _find(explained: Explained, written: str) -> tuple[int, str | None]:
    """The node's number. If a cluster was named, the number of its first node, and its name."""
    prediction = explained.prediction
    index = prediction.flow.index
    name = name_among(written, index.keys() | prediction.replaced_by)
    if name is not None:
        while name in prediction.replaced_by:
            name = prediction.replaced_by[name]
        return index[name], None
    clusters = prediction.clusters_by_number()
    if (cluster := explained.clustering.find(written)) and cluster.name in clusters:
        return clusters.index(cluster.name), cluster.name
    where = f" in {shorten(prediction.function)}" if prediction.function else ""
    hint = suggestions(written, [*(node.name for node in prediction.flow.nodes), *filter(None, reversed(clusters))])
    raise GraphstatError(f"No node or cluster{where} is named {shorten(written)}.{hint}")


def report(answer: Explanation) -> Report:
    headline = [("", answer.message), *([("", answer.advice)] if answer.advice else [])]
    columns = [Column("reason", value=lambda _: answer.reason, readers="programs"), Column("node", value=str)]
    table = Table("evidence", "Evidence" if len(answer.evidence) > 1 else None, columns, answer.evidence, is_fact=True)
    return Report("why", facts_of(answer, "reason message evidence advice"), headline, [table], answer.diagnostics)
