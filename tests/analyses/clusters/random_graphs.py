"""Seeded, placed graphs with conditionals, loops, variables, calls, several devices and uncompilable ops."""

import hashlib
import json
import random
from dataclasses import dataclass, field

import graphstat
from tests.build import BOOL, FLOAT, INT32, INT64, RESOURCE, STRING, func, function, node, shape, tensor, text_of

TASK = "/job:localhost/replica:0/task:0/device:"
LAYOUTS = {
    "gpu": [["GPU:0"], ["GPU:0"] * 8 + ["CPU:0"], ["GPU:0"] * 4 + ["GPU:1"] * 2 + ["CPU:0"]],
    "cpu": [["CPU:0"], ["CPU:0"] * 5 + ["CPU:1"], ["CPU:0", "CPU:0", "GPU:0"], ["CPU:0", "CPU:1", *["GPU:0"] * 4]],
}
ONE_FLOAT = {"x": FLOAT}
LIBRARY = [
    function("pure", ONE_FLOAT, {"y:y:0": FLOAT}, node("y", "Tanh", "x", T=FLOAT)),
    function("noisy", ONE_FLOAT, {"y:output:0": FLOAT}, node("y", "CheckNumerics", "x", T=FLOAT, message="")),
    function("nested", ONE_FLOAT, {"y:r0:0": FLOAT}, node("y", "pure", "x")),
    function("goes_on", ONE_FLOAT, {"y:y:0": BOOL}, node("y", "IsFinite", "x", T=FLOAT)),
    function(
        "reshapes",
        {"x": FLOAT, "to": INT32},
        {"y:output:0": FLOAT},
        node("y", "Reshape", "x", "to", T=FLOAT),
    ),
    function("reads", {"v": RESOURCE}, {"y:value:0": FLOAT}, node("y", "ReadVariableOp", "v", dtype=FLOAT)),
]


@dataclass
class Scope:
    """The tensors that can be used at one place. A branch or a loop brings in outer ones as it needs them."""

    outer: "Scope | None" = None
    bring: object = None
    pivot: str | None = None
    tensors: dict = field(default_factory=lambda: {kind: [] for kind in (FLOAT, INT32, BOOL, RESOURCE)})
    nodes: list = field(default_factory=list)
    depth: int = 0


class Builder:
    def __init__(self, seed, target):
        self.rng = random.Random(f"{target}{seed}")
        self.devices = self.rng.choice(LAYOUTS[target])
        self.device = self.devices[0]
        self.marks_nodes = self.rng.random() < 0.25
        self.nodes = []

    def add(self, op, *inputs, **attrs):
        rng = self.rng
        if rng.random() < 0.2:
            self.device = rng.choice(self.devices)
        if self.marks_nodes and rng.random() < 0.15:
            marks = [("_XlaCompile", rng.random() < 0.7), ("_XlaInternalScope", rng.choice("ab")), ("_XlaScope", "c")]
            attrs |= [rng.choice([*marks, ("_XlaMustCompile", True)])]
        name = attrs.pop("named", None) or f"{rng.choice('abc')}{len(self.nodes)}_{op.strip('_')}"
        self.nodes.append(node(name, op, *inputs, device=TASK + self.device, **attrs))
        return name

    def make(self, scope, kind, op, *inputs, **attrs):
        controls = [scope.pivot] if scope.pivot and not inputs else []
        if scope.nodes and self.rng.random() < 0.08:
            controls.append(self.rng.choice(scope.nodes))
        name = self.add(op, *inputs, *(f"^{control}" for control in controls), **attrs)
        scope.nodes.append(name)
        if kind in scope.tensors:
            scope.tensors[kind].append(name)
        return name

    def pick(self, scope, kind=FLOAT):
        own = scope.tensors[kind]
        if scope.outer and (not own or self.rng.random() < 0.25):
            own.append(scope.bring(self.pick(scope.outer, kind), kind))
            return own[-1]
        return self.rng.choice(own[-4:] if self.rng.random() < 0.6 else own)

    def ints(self, scope, values):
        return self.make(scope, INT32, "Const", dtype=INT32, value=tensor("INT32", [len(values)], f"int_val: {values}"))

    def fill(self, scope, steps):
        kinds = [self.arithmetic] * 9 + [self.shapes] * 4 + [self.variable] * 3 + [self.uncompilable, self.call]
        kinds += [self.constant] * 2 + ([self.conditional, self.loop] if scope.depth < 3 else [])
        for _ in range(steps):
            self.rng.choice(kinds)(scope)

    def arithmetic(self, scope):
        op = self.rng.choice(["Tanh", "Relu", "Identity", "AddV2", "Mul", "MatMul", "Less"])
        inputs = [self.pick(scope) for _ in range(1 if op in ("Tanh", "Relu", "Identity") else 2)]
        self.make(scope, BOOL if op == "Less" else FLOAT, op, *inputs, T=FLOAT)

    def constant(self, scope):
        if self.rng.random() < 0.15:
            value = tensor("BOOL", [], f"bool_val: {self.rng.choice(['true', 'false'])}")
            self.make(scope, BOOL, "Const", dtype=BOOL, value=value)
        else:
            self.make(scope, FLOAT, "Const", dtype=FLOAT, value=tensor("FLOAT", self.rng.choice([[], [16], [20000]])))

    def shapes(self, scope):
        rng, x, sizes = self.rng, self.pick(scope), self.pick(scope, INT32)
        op = rng.choice(["Shape", "Size", "Reshape", "Fill", "Slice", "AddV2", "Identity", "Cast", "Sum", "Const"])
        if op in ("Shape", "Size"):
            self.make(scope, INT32, op, x, T=FLOAT)
        elif op in ("Reshape", "Sum"):
            self.make(scope, FLOAT, op, x, sizes, T=FLOAT)
        elif op == "Fill":
            self.make(scope, FLOAT, op, sizes, x, T=FLOAT)
        elif op == "Slice":
            extents = self.ints(scope, [rng.choice([-1, 1, 2]) for _ in range(rng.randint(1, 3))])
            self.make(scope, FLOAT, op, x, sizes, extents, T=FLOAT, Index=INT32)
        elif op == "Cast":
            self.make(scope, INT32, op, x, SrcT=FLOAT, DstT=INT32)
        elif op == "Const":
            self.ints(scope, [1])
        else:
            self.make(scope, INT32, op, sizes, *([self.pick(scope, INT32)] if op == "AddV2" else []), T=INT32)

    def variable(self, scope):
        handle, use = self.pick(scope, RESOURCE), self.rng.randrange(6)
        if use < 3:
            kind = INT32 if use == 0 else FLOAT
            self.make(scope, kind, "ReadVariableOp", handle, dtype=kind)
        elif use == 3:
            one = self.make(scope, None, "Const", dtype=INT64, value=tensor("INT64", [], "int64_val: 1"))
            self.make(scope, None, "AssignAddVariableOp", handle, one, dtype=INT64)
        else:
            op = "AssignVariableOp" if use == 4 else "AssignSubVariableOp"
            written = self.make(scope, None, op, handle, self.pick(scope), dtype=FLOAT)
            self.make(scope, FLOAT, "ReadVariableOp", self.pick(scope, RESOURCE), f"^{written}", dtype=FLOAT)

    def uncompilable(self, scope):
        kind, x = self.rng.randrange(7), self.pick(scope)
        if kind == 0:
            self.make(scope, FLOAT, "StringToNumber", self.make(scope, STRING, "AsString", x, T=FLOAT))
        elif kind == 1:
            self.make(scope, FLOAT, "RandomUniform", self.pick(scope, INT32), T=INT32, dtype=FLOAT)
        elif kind == 2:
            self.make(scope, FLOAT, "CheckNumerics", x, T=FLOAT, message="")
        elif kind == 3:
            ref = self.make(scope, None, "VariableV2", dtype=FLOAT, shape=shape([]))
            self.make(scope, FLOAT, self.rng.choice(["Identity", "Neg"]), ref, T=FLOAT)
        elif kind == 4:
            inputs = x, self.pick(scope, INT32)
            listed = self.make(scope, None, "TensorListFromTensor", *inputs, element_dtype=FLOAT, shape_type=INT32)
            self.make(scope, INT32, "TensorListLength", listed)
        elif kind == 5:
            self.make(scope, INT32, "PyFunc", self.pick(scope, INT32), token="f", Tin=[INT32], Tout=[INT32])
        else:
            self.make(scope, None, "NoOp", f"^{x.split(':')[0]}")

    def call(self, scope):
        kind, x, callee = self.rng.randrange(6), self.pick(scope), self.rng.choice(["pure", "noisy", "nested"])
        types = {"Tin": [FLOAT], "Tout": [FLOAT]}
        if kind == 0:
            self.make(scope, FLOAT, callee, x)
        elif kind == 1:
            self.make(scope, FLOAT, "PartitionedCall", x, f=func(callee), **types)
        elif kind == 2:
            branches = {"then_branch": func("pure"), "else_branch": func(callee)}
            self.make(scope, FLOAT, "If", self.pick(scope, BOOL), x, Tcond=BOOL, **branches, **types)
        elif kind == 3:
            self.make(scope, FLOAT, "StatelessWhile", x, T=[FLOAT], cond=func("goes_on"), body=func(callee))
        elif kind == 4:
            types["Tin"] = [FLOAT, INT32]
            self.make(scope, FLOAT, "PartitionedCall", x, self.pick(scope, INT32), f=func("reshapes"), **types)
        else:
            types["Tin"] = [RESOURCE]
            self.make(scope, FLOAT, "StatefulPartitionedCall", self.pick(scope, RESOURCE), f=func("reads"), **types)

    def conditional(self, scope):
        ways = self.rng.choice([2, 2, 2, 3])
        chooser, op = (self.pick(scope, BOOL), "Switch") if ways == 2 else (self.scalar_int(scope), "_SwitchN")
        attrs = {} if ways == 2 else {"num_outs": ways}
        results = []
        for port in range(ways):
            branch = Scope(scope, depth=scope.depth + 1)
            branch.bring = lambda x, kind, port=port: f"{self.add(op, x, chooser, T=kind, **attrs)}:{port}"
            branch.pivot = self.make(branch, FLOAT, "Identity", self.pick(branch), T=FLOAT)
            self.fill(branch, self.rng.randint(0, 7))
            results.append([self.pick(branch) for _ in range(2)])
            if self.rng.random() < 0.15:  # it leaks out, and all that uses it may be dead
                scope.tensors[FLOAT].append(self.pick(branch))
        for inputs in zip(*results, strict=True):
            scope.tensors[FLOAT].append(self.add("Merge", *inputs, T=FLOAT, N=ways))

    def scalar_int(self, scope):
        return self.make(scope, INT32, "Size", self.pick(scope), T=FLOAT)

    def loop(self, scope):
        starts = [self.pick(scope) for _ in range(self.rng.randint(1, 3))]
        frame = f"loop{len(self.nodes)}"
        outside = Scope(tensors={kind: [self.pick(scope, kind) for _ in range(2)] for kind in scope.tensors})
        body = Scope(outside, depth=scope.depth + 1)
        body.bring = lambda x, kind: self.add("Enter", x, T=kind, frame_name=frame, is_constant=True)
        merges = [
            self.add("Merge", self.add("Enter", x, T=FLOAT, frame_name=frame), f"{frame}/next{n}", T=FLOAT, N=2)
            for n, x in enumerate(starts)
        ]
        goes_on = self.add("LoopCond", self.add("Less", self.add("Neg", merges[0], T=FLOAT), merges[-1], T=FLOAT))
        switches = [self.add("Switch", merge, goes_on, T=FLOAT) for merge in merges]
        body.pivot, *_ = [self.make(body, FLOAT, "Identity", f"{switch}:1", T=FLOAT) for switch in switches]
        self.fill(body, self.rng.randint(1, 10))
        for n, switch in enumerate(switches):
            result = self.add("Tanh", self.pick(body), *([f"^{body.pivot}"] * (self.rng.random() < 0.8)), T=FLOAT)
            self.add("NextIteration", result, T=FLOAT, named=f"{frame}/next{n}")
            scope.tensors[FLOAT].append(self.add("Exit", switch, T=FLOAT))


def random_graph(seed, target):
    """As text."""
    builder, top = Builder(seed, target), Scope()
    for index, kind in enumerate([FLOAT, FLOAT, INT32, BOOL, RESOURCE, RESOURCE]):
        builder.make(top, kind, "_Arg", T=kind, index=index)
    builder.fill(top, builder.rng.randint(5, 60))
    for index in range(2):
        builder.add("_Retval", builder.pick(top), T=FLOAT, index=index)
    if builder.rng.random() < 0.3:
        builder.rng.shuffle(builder.nodes)
    return text_of(*builder.nodes, *LIBRARY)


def predicted(graph, target):
    """For each stage, each node's name and cluster."""
    answers = {}
    for stage in ("mark", "final"):
        options = graphstat.ClusterOptions(source="predicted", target=target, stage=stage)
        found = graphstat.find_clusters(graph, options)
        members = [(name, cluster.name) for cluster in found.clusters for name in cluster.nodes]
        answers[stage] = sorted(members + [(node.name, "") for node in found.unclustered])
    return answers


def digest(answers):
    return hashlib.sha256(json.dumps(answers).encode()).hexdigest()[:16]
