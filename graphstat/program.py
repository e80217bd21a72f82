"""A graph with its options. Every command asks a Program, which computes each analysis once, on first use."""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from graphstat.errors import GraphstatError, shorten, suggestions
from graphstat.graph.calls import Dataflows
from graphstat.graph.dataflow import Dataflow
from graphstat.graph.selection import NodeTest, Part, called_parts, needed_parts, node_tests, root_part
from graphstat.graph.signatures import Needed, default_signature, entry_body, find_signature, needed_by
from graphstat.model.graph import Graph, Node
from graphstat.options import EVERYTHING, FILE_SHAPES, Selection, ShapeOptions
from graphstat.xla.options import DEFAULT_CLUSTERING, ClusterOptions

if TYPE_CHECKING:  # each is imported on first use, so that no command waits for an analysis that it doesn't need
    from graphstat.cost.counting import Plan
    from graphstat.cost.weights import Weight
    from graphstat.shapes.infer import Inference
    from graphstat.xla.analysis import ClusterAnalysis
    from graphstat.xla.clustering import Clustering


class Program:
    def __init__(
        self,
        graph: Graph,
        selection: Selection = EVERYTHING,
        shape_options: ShapeOptions = FILE_SHAPES,
        cluster_options: ClusterOptions = DEFAULT_CLUSTERING,
    ) -> None:
        self.graph = graph
        self.selection = selection
        self.shape_options = shape_options
        self.cluster_options = cluster_options
        self.flows = Dataflows(graph)
        key = selection.signature
        self.needed = None if key is None else needed_by(self.flows, find_signature(graph, key))
        """By the signature that the user chose."""
        self._marks: dict[Dataflow, Clustering] = {}
        self._clusters: dict[Dataflow, ClusterAnalysis] = {}

    # Which nodes a command looks at.

    @cached_property
    def needed_by_default(self) -> Needed | None:
        """By the signature that the user chose, else by the default one."""
        signature = default_signature(self.graph)
        return needed_by(self.flows, signature) if signature and not self.needed else self.needed

    @cached_property
    def bodies(self) -> list[Part]:
        """The main graph, then the functions: all that the chosen signature needs, else all of the file."""
        return needed_parts(self.graph, self.needed)

    def needed_numbers(self, flow: Dataflow) -> Collection[int]:
        return self.needed.nodes if self.needed and flow.function is None else range(len(flow.nodes))

    @cached_property
    def root(self) -> Part:
        return root_part(self.flows, self.selection, self.needed)

    @cached_property
    def selected(self) -> list[Part]:
        """The bodies that have a selected node, each with those nodes."""
        if self.selection.reachable or self.selection.is_walk:
            parts = [self.root, *called_parts(self.flows, self.root)]
        else:
            parts = [self.root] if self.root.function else self.bodies
        return [part for part in map(self.matching, parts) if part.numbers]

    def matching(self, part: Part) -> Part:
        """Its nodes that pass the selection's tests."""
        for test in self._tests:
            part = part._replace(numbers=[n for n in part.numbers if test(part.name, part.all_nodes[n])])
        return part

    @cached_property
    def _tests(self) -> list[NodeTest]:
        wanted = set(map(self._cluster_named, self.selection.clusters))
        in_cluster: list[NodeTest] = [lambda function, node: self.cluster_of(function, node) in wanted]
        return node_tests(self.selection) + (in_cluster if wanted else [])

    def selection_notes(self, *, shows_clusters: bool = False) -> list[str]:
        notes = list(self.clustering.notes) if shows_clusters or self.selection.clusters else []
        return notes if self.selected or self.selection == EVERYTHING else [*notes, "No node matches."]

    @cached_property
    def entry(self) -> tuple[Dataflow, list[str]]:
        """The one body that is clustered or drawn, and a note if the user didn't name it."""
        if self.selection.function is None and self.needed_by_default:
            return entry_body(self.flows, self.needed_by_default)
        return self.flows[self.selection.function], []

    # Shapes.

    @cached_property
    def shapes(self) -> "Inference":
        return self._infer(self.shape_options, self.selection.function)

    def _infer(self, options: ShapeOptions, function: str | None) -> "Inference":
        from graphstat.shapes.infer import Inference

        is_called = function is None or (self.needed and function in self.needed.functions)
        return Inference(self.flows, options, function, self.needed if is_called else None)

    # Clusters.

    def marks(self, flow: Dataflow) -> "Clustering":
        """The clusters that the file records."""
        from graphstat.xla.recorded import read_marks

        if flow not in self._marks:
            self._marks[flow] = read_marks(flow)
        return self._marks[flow]

    def clusters_of(self, flow: Dataflow) -> "ClusterAnalysis":
        from graphstat.xla.analysis import ClusterAnalysis

        if flow not in self._clusters:
            self._clusters[flow] = ClusterAnalysis(self.flows, flow, self.cluster_options)
        return self._clusters[flow]

    @cached_property
    def clustering(self) -> "Clustering":
        """What `clusters` prints, and so what `--cluster` and `--by cluster` go by."""
        flow, notes = self.entry
        clustering = self.clusters_of(flow).clustering
        return replace(clustering, notes=(*notes, *clustering.notes))

    def cluster_of(self, function: str | None, node: Node) -> str | None:
        if function == self.clustering.function:
            return self.clustering.cluster_of.get(node.name)
        return self._cluster_of_function.get(function)

    @cached_property
    def _cluster_of_function(self) -> dict[str | None, str]:
        return {cluster.function: cluster.name for cluster in self.clustering.clusters if cluster.function}

    def _cluster_named(self, written: str) -> str:
        if cluster := self.clustering.find(written):
            return cluster.name
        known = [cluster.name for cluster in self.clustering.clusters]
        raise GraphstatError(f"No cluster is named {shorten(written)}.{suggestions(written, known)}")

    # Cost.

    @cached_property
    def cost_signature(self) -> Needed | None:
        """Cost is of what runs, so it is of the default signature unless the user says where to start."""
        return self.needed if self.selection.is_walk or self.selection.function else self.needed_by_default

    @cached_property
    def cost_root(self) -> Part:
        return root_part(self.flows, self.selection, self.cost_signature)

    @cached_property
    def cost_shapes(self) -> "Inference":
        """As `shapes`, except that a batch size that nobody has given is 1."""
        from graphstat.shapes.given import may_take_batch

        options, function = self.shape_options, self.cost_root.name
        may_assume_batch = options.batch is None and (options.inputs or function or may_take_batch(self.flows[None]))
        if not may_assume_batch and function == self.selection.function:
            return self.shapes
        return self._infer(replace(options, batch=1 if options.batch is None else options.batch), function)

    @cached_property
    def plan(self) -> "Plan":
        from graphstat.cost.counting import Plan

        return Plan(self.cost_shapes.body_of(self.cost_root.function), self.cost_root.body_numbers)

    @cached_property
    def weights(self) -> "list[Weight]":
        from graphstat.cost.weights import find_weights

        root = self.cost_root
        called = sorted(self.flows.reachable_functions(root.nodes) - {root.name})
        parts = [root, *(Part.whole(self.graph, self.graph.function_by_name[name]) for name in called)]
        return find_weights(self.flows, list(map(self.matching, parts)), lambda: self.plan.root)
