"""A graph with its options. Every command asks a Program, which computes each analysis once, on first use."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, TypeVar, cast

from graphstat.analyses.clusters.options import DEFAULT_CLUSTERING, ClusterOptions
from graphstat.diagnostics import Diagnostic, diagnostic
from graphstat.errors import GraphstatError, shorten, suggestions
from graphstat.formats.containers import container_of
from graphstat.graph.calls import Dataflows, is_plain_call, must_compile_callee
from graphstat.graph.dataflow import Dataflow
from graphstat.graph.invariants import Invariants
from graphstat.graph.selection import NodeTest, Part, called_parts, needed_parts, node_tests, root_part
from graphstat.graph.signatures import Needed, default_signature, entry_body, find_signature, needed_by
from graphstat.ir.graph import Graph, Node, Origin, Signature
from graphstat.ops.families import ARGUMENTS, RETURNS, TABLES
from graphstat.options import EVERYTHING, FILE_SHAPES, Selection, ShapeOptions

if TYPE_CHECKING:  # each is imported on first use, so that no command waits for an analysis that it doesn't need
    from graphstat.analyses.boxes.tree import Hierarchy
    from graphstat.analyses.clusters.analysis import ClusterAnalysis
    from graphstat.analyses.clusters.clustering import Cluster, Clustering
    from graphstat.analyses.cost.execution import Execution
    from graphstat.analyses.cost.parameters import WeightNode
    from graphstat.analyses.memory.arena import Arena
    from graphstat.analyses.memory.peak import Peak
    from graphstat.analyses.shapes.engine import BodyShapes
    from graphstat.analyses.shapes.infer import Inference
    from graphstat.analyses.shapes.named_sizes import NamedSizes
    from graphstat.analyses.shapes.variables import Variable
    from graphstat.analyses.targets.site import Obstacle
    from graphstat.graph.endpoints import Endpoints
    from graphstat.passes.views import Start, View

T = TypeVar("T")
_KEPT_OPTIONS = 8
"""Of an analysis that has options, only so many results are kept, since a notebook may try a thousand batch sizes."""


@dataclass(frozen=True, eq=False)
class Program:
    graph: Graph
    """With a `view`, that view's."""
    selection: Selection = EVERYTHING
    shape_options: ShapeOptions = FILE_SHAPES
    cluster_options: ClusterOptions = DEFAULT_CLUSTERING
    view: "View | None" = None
    diagnostics: tuple[Diagnostic, ...] = ()
    """About which graph this is."""
    made_from: "Program | None" = None
    """The Program of which this is a view."""

    def __post_init__(self) -> None:
        if self.selection.signature is not None:
            find_signature(self.graph, self.selection.signature)

    def _once(self, analysis: object, key: object, compute: Callable[[], T], kept: int | None = None) -> T:
        """The results stay with the graph, so all of its Programs share them."""
        results = self.graph._analyses.setdefault(analysis, {})
        if key not in results:
            if len(results) == kept:
                del results[next(iter(results))]
            results[key] = compute()
        return cast(T, results[key])

    @cached_property
    def flows(self) -> Dataflows:
        return self._once(Dataflows, None, lambda: Dataflows(self.graph))

    def _needed_by(self, signature: Signature) -> Needed:
        return self._once(needed_by, signature, lambda: needed_by(self.flows, signature))

    @cached_property
    def needed(self) -> Needed | None:
        """By the signature that the user chose."""
        key = self.selection.signature
        return None if key is None else self._needed_by(find_signature(self.graph, key))

    def at_sizes(self, values: Mapping[str, int]) -> "Program":
        return replace(self, shape_options=replace(self.shape_options, batch=None, sizes=values))

    # Views.

    @property
    def view_name(self) -> str:
        return self.view.name if self.view else "file"

    def as_view(self, name: str, *, with_values_only: bool = False) -> "Program":
        """A dump has been through the rewrites already, and a graph with repeated names can't go through them."""
        selection = self.selection
        if name == self.view_name or (self.is_dump and not (selection.function or selection.fetch)):
            return self
        if self.flows[None].repeated_names:
            return self
        container = container_of(self.graph)
        if name == "optimized" and not container.holds_graph_def and selection.view:
            raise GraphstatError(f"TensorFlow's optimizer takes GraphDefs, so {container.title} has no optimized view.")
        if name == "optimized" and container.has_fusions and not selection.fetch:  # XLA has optimized it, or will
            return self
        from graphstat.passes.views import model_view, optimized_view

        key = selection.function, selection.signature, tuple(selection.fetch)
        start = self._once("start", key, self._find_start, _KEPT_OPTIONS)
        if name == "model" or not container.holds_graph_def or (self.is_dump and not selection.function):
            view = self._once(model_view, key, lambda: model_view(self.flows, start), _KEPT_OPTIONS)
        else:
            optimize = partial(optimized_view, self.flows, start, with_values_only=with_values_only)
            view = self._once(optimized_view, (key, with_values_only), optimize, _KEPT_OPTIONS)
        selection = replace(selection, function=None, signature=None, view=None, fetch=())
        viewed = replace(self, graph=view.graph, selection=selection, view=view, diagnostics=view.diagnostics)
        return replace(viewed, made_from=self)

    @property
    def has_multiplying_calls(self) -> bool:
        """Its optimized view is then many times the size of the file, so it is made only for those who ask for it."""
        return bool(self.view and self.view.keeps_calls)

    @cached_property
    def as_file(self) -> "Program":
        """What this view was made from, with the functions that it has inlined."""
        return Program(self.view.file.graph) if self.view else self

    @cached_property
    def is_dump(self) -> bool:
        from graphstat.analyses.clusters.recorded import has_marks

        has_arguments = not self.flows[None].kinds.isdisjoint(ARGUMENTS | RETURNS)
        return has_arguments or self._once(has_marks, None, lambda: has_marks(self.graph.nodes))

    def _find_start(self) -> "Start":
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

    def hierarchy(self, flow: Dataflow, numbers: Collection[int]) -> "Hierarchy":
        from graphstat.analyses.boxes.tree import hierarchy_of

        return hierarchy_of(flow, numbers, self.scopes(flow), self.variables(flow))

    def scope_of(self, function: str | None, node: Node) -> str:
        flow = self.flows[function if function in self.graph.function_by_name else None]
        scopes, number = self.scopes(flow), flow.index.get(node.name)
        return node.name.rpartition("/")[0] if number is None else scopes[number]

    def layer_of(self, function: str | None, node: Node) -> str | None:
        """Its scope in the user's terms."""
        from graphstat.graph.layers import layer_in

        in_file = node.origin.function if node.origin else function
        return layer_in(self.scope_of(function, node), self._calling_layers.get(in_file or "", "")) or None

    @cached_property
    def _calling_layers(self) -> dict[str, str]:
        from graphstat.graph.layers import calling_layers

        if self.view:
            return calling_layers(self.view.file, self.view.start.flow, self.as_file.scopes)
        return calling_layers(self.flows, self.flows[self.entry_function], self.scopes)

    def location_of(self, function: str | None, node: Node) -> str | None:
        """The file and line of the user's program that made it."""
        if node.common and node.common.location:
            return node.common.location
        read = self.graph.read_location
        return read(node.origin or Origin(node.name, function)) if read else None

    @cached_property
    def needed_by_default(self) -> Needed | None:
        """By the signature that the user chose, else by the default one. A view has nothing else in it."""
        signature = None if self.view else default_signature(self.graph)
        return self._needed_by(signature) if signature and not self.needed else self.needed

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

    def selection_diagnostics(self, *, shows_clusters: bool = False) -> list[Diagnostic]:
        diagnostics = list(
            self.clustering.diagnostics if shows_clusters or self.selection.clusters else self.diagnostics
        )
        return (
            diagnostics
            if self.selected or replace(self.selection, view=None) == EVERYTHING
            else [*diagnostics, diagnostic("no-match")]
        )

    @cached_property
    def entry(self) -> tuple[Dataflow, list[Diagnostic]]:
        """The one body that is clustered or drawn, and a note if the user didn't name it."""
        is_whole = container_of(self.graph).has_fusions  # XLA compiles all of a module
        if self.selection.function is None and self.needed_by_default and not is_whole:
            flow, diagnostics = entry_body(self.flows, self.needed_by_default)
            return flow, [*self.diagnostics, *diagnostics]
        if self.entry_function != self.selection.function:
            return self.flows[self.entry_function], [
                *self.diagnostics,
                diagnostic("body", f"the function {self.entry_function}"),
            ]
        return self.flows[self.selection.function], list(self.diagnostics)

    @property
    def entry_function(self) -> str | None:
        if self.selection.function is not None or self.view:
            return self.selection.function
        return self.graph.entry_function

    # Shapes.

    @cached_property
    def sizes(self) -> "NamedSizes":
        return self._name_sizes(self.entry_function)

    @cached_property
    def shapes(self) -> "Inference":
        """With a formula wherever a size is open and has no value."""
        return self.sizes.with_values(self.shape_options.values)

    @cached_property
    def imported_shapes(self) -> "Inference":
        """What TensorFlow and its converters can know."""
        return self.sizes.as_imported(self.shape_options.values)

    @cached_property
    def before_optimizing(self) -> "Program":
        """The model view, if this is the optimized one. Users know the sizes by the names that they have there."""
        if self.view_name != "optimized" or self.made_from is None:
            return self
        return replace(self.made_from, shape_options=self.shape_options).as_view("model")

    @cached_property
    def shapes_with_model_names(self) -> "Inference":
        """As `shapes`, though the optimizer may have removed the nodes that tie two sizes together."""
        from graphstat.analyses.clusters.model_names import ModelNames
        from graphstat.analyses.shapes.infer import Inference

        if (model := self.before_optimizing) is self:
            return self.shapes
        binding = model.shapes.given.binding
        names = ModelNames(binding.names, model.flows, self.flows[None])
        return Inference(self.flows, self.shape_options, binding=binding._replace(names=names))

    def _name_sizes(self, function: str | None) -> "NamedSizes":
        from graphstat.analyses.shapes.infer import Inference
        from graphstat.analyses.shapes.named_sizes import NamedSizes
        from graphstat.analyses.shapes.names import Names

        options = self.shape_options
        is_called = function is None or (self.needed and function in self.needed.functions)
        needed = self.needed if is_called else None
        infer = partial(Inference, self.flows, options, function, needed)
        named = NamedSizes(infer, self.flows[function].function, Names(options.own_names), set(options.choices))
        return self._once(
            NamedSizes, (options.key, function, needed and needed.signature), lambda: named, _KEPT_OPTIONS
        )

    # Clusters.

    def marks(self, flow: Dataflow) -> "Clustering":
        """The clusters that the file records."""
        from graphstat.analyses.clusters.recorded import read_marks

        return self._once(read_marks, flow, lambda: read_marks(flow))

    @cached_property
    def fusions(self) -> "tuple[Cluster, ...]":
        """Of a compiled module, or of the chosen function."""
        if not container_of(self.graph).has_fusions:
            return ()
        from graphstat.analyses.clusters.fusions import read_fusions

        return read_fusions(self.flows, self.flows[self.selection.function]).clusters

    def clusters_of(self, flow: Dataflow) -> "ClusterAnalysis":
        from graphstat.analyses.clusters.analysis import ClusterAnalysis
        from graphstat.analyses.clusters.must_compile import MustCompile

        is_ready = flow.function is None and (self.view_name == "optimized" or self.is_dump)
        fetched = (self.view.start.outputs if self.view else ()) if is_ready else None
        shape_key = self.shape_options.key, *self.shape_options.values.items()
        key = flow, self.cluster_options, shape_key, self.selection.function, self.selection.signature
        arguments = self.flows, flow, self.cluster_options, fetched, MustCompile(self.flows, self.compile_errors)
        return self._once(ClusterAnalysis, key, lambda: ClusterAnalysis(*arguments), _KEPT_OPTIONS)

    @cached_property
    def clustering(self) -> "Clustering":
        """What `clusters` prints, and so what `--cluster` and `--by cluster` go by."""
        flow, diagnostics = self.entry
        clustering = self.clusters_of(flow).clustering
        return replace(clustering, diagnostics=(*diagnostics, *clustering.diagnostics))

    def cluster_of(self, function: str | None, node: Node) -> str | None:
        if function == self.clustering.function:
            return self.clustering.cluster_of.get(node.name)
        inner = self.clustering.cluster_of_inner.get(function, {})
        return inner.get(node.name) or self._cluster_of_function.get(function)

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

        model = partial(function_model, self.flows, self.imported_shapes, function)
        return self._once(xla.errors, (self.imported_shapes, function), lambda: xla.errors(model()), _KEPT_OPTIONS)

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
    def cost_sizes(self) -> "NamedSizes":
        return self._name_sizes(self.cost_root.name)

    @cached_property
    def cost_values(self) -> dict[str, int]:
        """Of the named sizes: those that are given, and an assumed one for each other."""
        return self.cost_sizes.assumed(self.shape_options.values)

    @cached_property
    def cost_shapes(self) -> "Inference":
        return self.cost_sizes.with_values(self.cost_values, keeps_names=False)

    @cached_property
    def execution(self) -> "Execution":
        """In numbers."""
        return self._execute(self.cost_shapes, keeps_names=False)

    @cached_property
    def named_execution(self) -> "Execution":
        """In formulas. Raises TooComplex."""
        is_static = not (self.cost_sizes.dimensions or self.execution.open_loops)
        return self.execution if is_static else self._execute(self.cost_sizes.inference, keeps_names=True)

    def _execute(self, shapes: "Inference", *, keeps_names: bool) -> "Execution":
        from graphstat.analyses.cost.execution import Execution

        body, numbers = shapes.body_of(self.cost_root.function), tuple(self.cost_root.body_numbers)
        execute = partial(Execution, body, numbers, self.cost_sizes.names, self.cost_values, keeps_names=keeps_names)
        return self._once(Execution, (body, numbers, keeps_names, *self.cost_values.items()), execute, _KEPT_OPTIONS)

    def costed_numbers(self, execution: "Execution", body: "BodyShapes") -> Collection[int]:
        """The selected nodes of one of its bodies."""
        return set(self.matching(Part(body.flow.function, body.flow.nodes, list(execution.steps[body]))).numbers)

    def peak(self, execution: "Execution") -> "Peak":
        from graphstat.analyses.memory.peak import find_peak

        find = partial(find_peak, execution, partial(self.costed_numbers, execution), Invariants(self.flows))
        return find() if self._tests else self._once(find_peak, execution, find, _KEPT_OPTIONS)

    @property
    def arena(self) -> "Arena":
        """Of a .tflite. Raises NoPlan."""
        from graphstat.analyses.memory.arena import plan_arena

        return self._once(plan_arena, None, lambda: plan_arena(self.graph))

    @cached_property
    def weights(self) -> "list[WeightNode]":
        from graphstat.analyses.cost.parameters import constant_weight, find_weights
        from graphstat.passes.tables import table_constants

        root = self.cost_root
        called = sorted(self.flows.reachable_functions(root.nodes) - {root.name})
        parts = [root, *(Part.whole(self.graph, self.graph.function_by_name[name]) for name in called)]
        weights = find_weights(self.flows, list(map(self.matching, parts)), lambda: self.execution.root)
        if tables := [node for part in parts for node in part.nodes if node.kind in TABLES]:
            counted = {(weight.function, weight.node.name) for weight in weights}
            for function, node in table_constants(self.view.file if self.view else self.flows, tables):
                if (function, node.name) not in counted and all(test(function, node) for test in self._tests):
                    weights.append(constant_weight(function, node))
        return weights
