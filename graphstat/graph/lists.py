"""In a function, one name may stand for a list of tensors. These spell such a list out, tensor by tensor."""

from dataclasses import replace

from graphstat.ir.attrs import Attrs
from graphstat.ir.graph import Function, Node
from graphstat.ir.op import ArgSpec
from graphstat.ops.ports import OpCatalog, arg_dtypes


def with_single_inputs(function: Function, catalog: OpCatalog) -> tuple[Node, ...]:
    """Its nodes, with `node:output` written as `node:output:0`, `node:output:1` and so on."""
    unindexed = {written for node in function.nodes for written in node.inputs if written.count(":") == 1}
    if not unindexed:
        return function.nodes
    by_name, lists = {node.name: node for node in function.nodes}, {}
    for written in unindexed:
        name, _, output = written.partition(":")
        outputs = catalog.ports(by_name[name]).outputs if name in by_name else None
        if outputs and outputs.dtypes is not None and output in outputs.ranges:
            lists[written] = [f"{written}:{index}" for index in range(len(outputs.ranges[output]))]
    return _spelled_out(function.nodes, lists) if lists else function.nodes


def is_list(arg: ArgSpec) -> bool:
    return bool(arg.number_attr or arg.type_list_attr)


def with_single_arguments(function: Function, given: Attrs) -> Function:
    """For a call with these attrs: an argument for each tensor that it takes, and a result for each that it gives."""
    spec = function.spec
    inputs, arguments, lists = [], [], {}
    for arg, node in zip(spec.inputs, function.arguments, strict=True):
        singles = _singles(arg, given)
        inputs += singles
        arguments += [replace(node, name=one.name, attrs={**node.attrs, "T": one.dtype}) for one in singles]
        lists[arg.name] = [one.name for one in singles]
        lists |= {f"{arg.name}:{index}": [one.name] for index, one in enumerate(singles)}
    outputs, returns = [], {}
    for arg in spec.outputs:
        written = function.returns.get(arg.name, "")
        for index, one in enumerate(_singles(arg, given)):
            outputs.append(one)
            of_arguments = lists.get(written, [])[index : index + 1]
            returns[one.name] = of_arguments[0] if of_arguments else f"{written}:{index}" if is_list(arg) else written
    spec = replace(spec, inputs=tuple(inputs), outputs=tuple(outputs))
    nodes = _spelled_out(function.nodes, lists)
    return replace(function, spec=spec, nodes=nodes, arguments=tuple(arguments), returns=returns)


def _singles(arg: ArgSpec, given: Attrs) -> list[ArgSpec]:
    dtypes = arg_dtypes(arg, given)
    if dtypes is None:
        return [arg]
    return [ArgSpec(f"{arg.name}/{index}" if is_list(arg) else arg.name, dtype) for index, dtype in enumerate(dtypes)]


def _spelled_out(nodes: tuple[Node, ...], lists: dict[str, list[str]]) -> tuple[Node, ...]:
    return tuple(
        replace(node, inputs=tuple(one for written in node.inputs for one in lists.get(written, [written])))
        for node in nodes
    )
