"""A graph with its options. Every command asks a Program, which computes each analysis once, on first use."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar, cast

from graphstat.analyses.clusters.options import DEFAULT_CLUSTERING, ClusterOptions
from graphstat.errors import GraphstatError, TooLarge, shorten, suggestions
from graphstat.graph.calls import Dataflows, is_plain_call, must_compile_callee
from graphstat.graph.dataflow import Dataflow
from graphstat.graph.invariants import Invariants
from graphstat.graph.lookup import rewrite_of
from graphstat.graph.selection import NodeTest, Part, called_parts, needed_parts, node_tests, root_part
from graphstat.graph.signatures import Needed, default_signature, entry_body, find_signature, needed_by
from graphstat.ir.graph import Graph, Node
from graphstat.ops.families import ARGUMENTS, RETURNS, TABLES
from graphstat.options import EVERYTHING, FILE_SHAPES, Selection, ShapeOptions

if TYPE_CHECKING:  # each is imported on first use, so that no command waits for an analysis that it doesn't need
    from graphstat.analyses.boxes.tree import Folded
    from graphstat.analyses.clusters.analysis import ClusterAnalysis
    from graphstat.analyses.clusters.clustering import Clustering
    from graphstat.analyses.cost.execution import Execution
    from graphstat.analyses.cost.parameters import Weight
    from graphstat.analyses.memory.peak import Peak
    from graphstat.analyses.shapes.engine import BodyShapes
    from graphstat.analyses.shapes.infer import Inference
    from graphstat.analyses.shapes.variables import Variable
    from graphstat.analyses.targets.site import Obstacle
    from graphstat.graph.endpoints import Endpoints
    from graphstat.passes.views import Start, View

T = TypeVar("T")
_SMALL_PART = 2 / 3


class Program:
    def __init__(
        self,
        graph: Graph,
        selection: Selection = EVERYTHING,
        shape_options: ShapeOptions = FILE_SHAPES,
        cluster_options: ClusterOptions = DEFAULT_CLUSTERING,
        view: "View | None" = None,
    ) -> None:
        """With a `view`, the graph is that view's."""
        self.graph = graph
        self.view = view
        self.notes = view.notes if view else []
        """About which graph this is."""
        self.fallback_reason: str | None = None
        """Why this is the file, and not the view that was asked for."""
        self.selection = selection
        self.shape_options = shape_options
        self.cluster_options = cluster_options
        self.flows = Dataflows(graph)
        key = selection.signature
        self.needed = None if key is None else needed_by(self.flows, find_signature(graph, key))
        """By the signature that the user chose."""
        self._of_bodies: dict[tuple[object, Dataflow], object] = {}
        self._views: dict[tuple[str, bool], Program] = {}

    # Views.

    @property
    def view_name(self) -> str:
        return self.view.name if self.view else "file"

    def in_view(self, default: str) -> "Program":
        """The view that the user chose, else the one that their options imply, else the command's default."""
        if self.view or self.selection.view:
            return self.as_view(self.selection.view or self.view_name)
        try:
            viewed = self.as_view(self._implied_view(default))
        except TooLarge as error:
            file = Program(self.graph, self.selection, self.shape_options, self.cluster_options)
            file.notes, file.fallback_reason = [f"{error} This is the file as written."], str(error)
            return file
        walked = [*self.selection.upstream_of, *self.selection.downstream_of]
        rewrites = [found[1] for written in walked if (found := rewrite_of(viewed.graph, written))]
        return self if any(rewrite.reason == "pruned" for rewrite in rewrites) and not self.selection.fetch else viewed

    @property
    def as_chosen(self) -> "Program":
        """The view that the user chose, else the file. Options for clusters don't choose it."""
        return self.in_view("file") if self.selection.view or self.selection.fetch else self

    def _implied_view(self, default: str) -> str:
        selection = self.selection
        if not selection.fetch and (selection.function is not None or self.cluster_options.source == "recorded"):
            return "file"
        if selection.clusters or (default == "file" and self.cluster_options != DEFAULT_CLUSTERING):
            return "optimized"
        return "model" if selection.fetch and default == "file" else default

    def as_view(self, name: str, *, with_values_only: bool = False) -> "Program":
        """A dump has been through the rewrites already, and a graph with repeated names can't go through them."""
        if name == self.view_name or (self.is_dump and not (self.selection.function or self.selection.fetch)):
            return self
        if self.flows[None].repeated_names:
            return self
        if name == "optimized" and self.graph.container == "mlir":
            if self.selection.view:
                raise GraphstatError("TensorFlow's optimizer works on GraphDefs, so MLIR has no optimized view.")
            return self.as_view("model")
        from graphstat.passes.views import model_view, optimized_view

        if (name, with_values_only) not in self._views:
            if name == "model" or (self.is_dump and not self.selection.function):
                view = model_view(self.flows, self._start)
            else:
                view = optimized_view(self.flows, self._start, with_values_only=with_values_only)
            selection = replace(self.selection, function=None, signature=None, view=None, fetch=())
            self._views[name, with_values_only] = Program(
                view.graph, selection, self.shape_options, self.cluster_options, view
            )
        return self._views[name, with_values_only]

    @property
    def has_multiplying_calls(self) -> bool:
        """Its optimized view is then many times the size of the file, so it is made only for those who ask for it."""
        return bool(self.view and self.view.keeps_calls)

    def at_batch(self, size: int) -> "Program":
        options = replace(self.shape_options, batch=size)
        return Program(self.graph, self.selection, options, self.cluster_options, self.view)

    @cached_property
    def as_file(self) -> "Program":
        """What this view was made from, with the functions that it has inlined."""
        return Program(self.view.file.graph) if self.view else self

    def small_model_notes(self) -> list[str]:
        """For a user who asked about the whole file, and may have meant the model."""
        selection = self.selection
        if self.view or selection.view or selection.function or selection.signature or not self.needed_by_default:
            return []
        needed = sum(len(part.nodes) for part in needed_parts(self.graph, self.needed_by_default))
        in_file = sum(len(nodes) for _, nodes in self.graph.bodies())
        if needed > _SMALL_PART * in_file:
            return []
        return [f"This is the whole file, and the model is {needed:,} of its {in_file:,} nodes. Try --view model."]

    @cached_property
    def is_dump(self) -> bool:
        from graphstat.analyses.clusters.recorded import has_marks

        return any(node.op in ARGUMENTS or node.op in RETURNS for node in self.graph.nodes) or has_marks(
            self.graph.nodes
        )

    @cached_property
    def _start(self) -> "Start":
        from graphstat.passes.views import find_start

        main = self.flows[None]

        def likely_outputs() -> list[str]:
            """A graph with no inputs is no model, so nothing in it is likelier than the rest."""
            _, inputs, outputs, updates = self.endpoints(main)
            numbers = [*(output.node for output in outputs), *updates]
            return [main.nodes[number].name for number in numbers] if inputs else []

        return find_start(self.flows, self.selection, likely_outputs)

    # Which nodes a command looks at.

    def variables(self, flow: Dataflow) -> "dict[int, Variable]":
        from graphstat.analyses.shapes.variables import find_variables

        return self._once(find_variables, flow, lambda: find_variables(self.flows, flow))

    def endpoints(self, flow: Dataflow) -> "Endpoints":
        """Its inputs and its likely outputs."""
        from graphstat.graph.endpoints import find_endpoints

        return self._once(find_endpoints, flow, lambda: find_endpoints(flow, self.variables(flow)))

    def scopes(self, flow: Dataflow) -> list[str]:
        from graphstat.graph.scopes import node_scopes

        return self._once(node_scopes, flow, lambda: node_scopes(flow))

    def folded(self, flow: Dataflow, numbers: Collection[int]) -> "Folded":
        from graphstat.analyses.boxes.tree import fold_body

        return fold_body(flow, numbers, self.scopes(flow), self.variables(flow))

    def scope_of(self, function: str | None, node: Node) -> str:
        flow = self.flows[function if function in self.graph.function_by_name else None]
        scopes, number = self.scopes(flow), flow.index.get(node.name)
        return node.name.rpartition("/")[0] if number is None else scopes[number]

    def _once(self, analysis: object, flow: Dataflow, compute: Callable[[], T]) -> T:
        if (analysis, flow) not in self._of_bodies:
            self._of_bodies[analysis, flow] = compute()
        return cast(T, self._of_bodies[analysis, flow])

    @cached_property
    def needed_by_default(self) -> Needed | None:
        """By the signature that the user chose, else by the default one. A view has nothing else in it."""
        signature = None if self.view else default_signature(self.graph)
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
        notes = list(self.clustering.notes if shows_clusters or self.selection.clusters else self.notes)
        return (
            notes if self.selected or replace(self.selection, view=None) == EVERYTHING else [*notes, "No node matches."]
        )

    @cached_property
    def entry(self) -> tuple[Dataflow, list[str]]:
        """The one body that is clustered or drawn, and a note if the user didn't name it."""
        if self.selection.function is None and self.needed_by_default:
            flow, notes = entry_body(self.flows, self.needed_by_default)
            return flow, [*self.notes, *notes]
        if self.entry_function != self.selection.function:
            return self.flows[self.entry_function], [*self.notes, f"This is the function {self.entry_function}."]
        return self.flows[self.selection.function], self.notes

    @property
    def entry_function(self) -> str | None:
        if self.selection.function is not None or self.view:
            return self.selection.function
        return self.graph.mlir_entry

    # Shapes.

    @cached_property
    def shapes(self) -> "Inference":
        return self._infer(self.shape_options, self.entry_function)

    def _infer(self, options: ShapeOptions, function: str | None) -> "Inference":
        from graphstat.analyses.shapes.infer import Inference

        is_called = function is None or (self.needed and function in self.needed.functions)
        return Inference(self.flows, options, function, self.needed if is_called else None)

    # Clusters.

    def marks(self, flow: Dataflow) -> "Clustering":
        """The clusters that the file records."""
        from graphstat.analyses.clusters.recorded import read_marks

        return self._once(read_marks, flow, lambda: read_marks(flow))

    def clusters_of(self, flow: Dataflow) -> "ClusterAnalysis":
        from graphstat.analyses.clusters.analysis import ClusterAnalysis
        from graphstat.analyses.clusters.must_compile import MustCompile

        is_ready = flow.function is None and (self.view_name == "optimized" or self.is_dump)
        fetched = (self.view.start.outputs if self.view else ()) if is_ready else None
        arguments = self.flows, flow, self.cluster_options, fetched, MustCompile(self.flows, self.compile_errors)
        return self._once(ClusterAnalysis, flow, lambda: ClusterAnalysis(*arguments))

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

    # Targets.

    @cached_property
    def calls_in_file(self) -> list[tuple[Dataflow, int]]:
        """The plain calls that the model makes, which a view has inlined."""
        if self.view:
            file, root = self.view.file, self.view.start.flow
            bodies = [root, *(file[name] for name in sorted(file.reachable_functions(root.nodes)))]
            numbered = [(flow, number) for flow in bodies for number in range(len(flow.body))]
        else:
            parts = self.selected if self.selection.function else self.bodies
            numbered = [(self.flows.of(part.function), number) for part in parts for number in part.body_numbers]
        return [(flow, number) for flow, number in numbered if is_plain_call(flow.graph, flow.nodes[number])]

    @cached_property
    def must_compile_functions(self) -> list[str]:
        """Those that jit_compile=True has marked, or whose call it has."""
        marked = {must_compile_callee(flow.graph, flow.nodes[number]) for flow, number in self.calls_in_file}
        return sorted(filter(None, marked))

    def compile_errors(self, function: str) -> "list[Obstacle]":
        """What keeps XLA from compiling it whole."""
        from graphstat.analyses.targets import xla
        from graphstat.analyses.targets.model import function_model

        flow = self.flows[function]
        return self._once(xla.errors, flow, lambda: xla.errors(function_model(self.flows, self.shapes, function)))

    # Cost.

    @cached_property
    def cost_signature(self) -> Needed | None:
        """Cost is of what runs, so it is of the default signature unless the user says where to start."""
        return self.needed if self.selection.is_walk or self.selection.function else self.needed_by_default

    @cached_property
    def cost_root(self) -> Part:
        selection = self.selection if self.selection.is_walk else replace(self.selection, function=self.entry_function)
        return root_part(self.flows, selection, self.cost_signature)

    @cached_property
    def cost_shapes(self) -> "Inference":
        """As `shapes`, except that a batch size that nobody has given is assumed."""
        from graphstat.analyses.shapes.batch import with_likely_batch
        from graphstat.analyses.shapes.given import may_take_batch

        options, function = self.shape_options, self.cost_root.name
        may_assume_batch = options.batch is None and (options.inputs or function or may_take_batch(self.flows[None]))
        if not may_assume_batch and function == self.entry_function:
            return self.shapes
        if options.batch is not None:
            return self._infer(options, function)
        return with_likely_batch(
            lambda size: self._infer(replace(options, batch=size), function), self.cost_root.function
        )

    @cached_property
    def execution(self) -> "Execution":
        from graphstat.analyses.cost.execution import Execution

        return Execution(self.cost_shapes.body_of(self.cost_root.function), self.cost_root.body_numbers)

    def costed_numbers(self, body: "BodyShapes") -> Collection[int]:
        """The selected nodes of one of the execution's bodies."""
        part = Part(body.flow.function, body.flow.nodes, list(self.execution.steps[body]))
        return set(self.matching(part).numbers)

    @cached_property
    def peak(self) -> "Peak":
        from graphstat.analyses.memory.peak import find_peak

        return find_peak(self.execution, self.costed_numbers, Invariants(self.flows))

    @cached_property
    def weights(self) -> "list[Weight]":
        from graphstat.analyses.cost.parameters import constant_weight, find_weights
        from graphstat.passes.tables import table_constants

        root = self.cost_root
        called = sorted(self.flows.reachable_functions(root.nodes) - {root.name})
        parts = [root, *(Part.whole(self.graph, self.graph.function_by_name[name]) for name in called)]
        weights = find_weights(self.flows, list(map(self.matching, parts)), lambda: self.execution.root)
        if tables := [node for part in parts for node in part.nodes if node.op in TABLES]:
            counted = {(weight.function, weight.node.name) for weight in weights}
            for function, node in table_constants(self.view.file if self.view else self.flows, tables):
                if (function, node.name) not in counted and all(test(function, node) for test in self._tests):
                    weights.append(constant_weight(function, node))
        return weights
