"""Small graphs for tests, written in a line or two."""

from pathlib import Path

import graphstat

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "samples"
CASES = ROOT / "tests/cases"


class Raw(str):
    """The inside of an AttrValue, as text."""


def dtype(name):
    return Raw(f"type: DT_{name}")


FLOAT, INT32, INT64, BOOL, STRING, RESOURCE = map(dtype, ["FLOAT", "INT32", "INT64", "BOOL", "STRING", "RESOURCE"])


def dims_text(dims):
    if dims is None:
        return "unknown_rank: true"
    return " ".join(f"dim {{ size: {-1 if dim is None else dim} }}" for dim in dims)


def shape(dims):
    return Raw(f"shape {{ {dims_text(dims)} }}")


def func(name):
    return Raw(f'func {{ name: "{name}" }}')


def tensor(type_name, dims, values=""):
    return Raw(f"tensor {{ dtype: DT_{type_name} tensor_shape {{ {dims_text(dims)} }} {values} }}")


def quoted(text):
    return (
        '"'
        + "".join(f"\\{byte:03o}" if byte < 32 or byte > 126 or byte in b'"\\' else chr(byte) for byte in text.encode())
        + '"'
    )


def value_text(value):
    if isinstance(value, Raw):
        return value
    if isinstance(value, list):
        return f"list {{ {' '.join(map(value_text, value))} }}"
    if isinstance(value, str):
        return f"s: {quoted(value)}"
    return f"{ {bool: 'b', int: 'i', float: 'f'}[type(value)] }: {str(value).lower()}"


def node(name, op, /, *inputs, device="", **attrs):
    lines = [f"name: {quoted(name)}", f"op: {quoted(op)}", *(f"input: {quoted(written)}" for written in inputs)]
    lines += [f"device: {quoted(device)}"] if device else []
    lines += [f'attr {{ key: "{key}" value {{ {value_text(value)} }} }}' for key, value in attrs.items()]
    return "node {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def placeholder(name, dims=None, dtype=FLOAT, **attrs):
    return node(name, "Placeholder", dtype=dtype, shape=shape(dims), **attrs)


def unary(name, op, *inputs, **attrs):
    return node(name, op, *inputs, **{"T": FLOAT, **attrs})


def ints(name, values, *inputs, **attrs):
    """An int32 constant: a scalar or a vector."""
    dims = [len(values)] if isinstance(values, list) else []
    return node(name, "Const", *inputs, dtype=INT32, value=tensor("INT32", dims, f"int_val: {values}"), **attrs)


def floats(name, dims, values="", **attrs):
    return node(name, "Const", dtype=FLOAT, value=tensor("FLOAT", dims, values), **attrs)


def call(name, callee, *inputs, Tin=(FLOAT,), Tout=(FLOAT,), **attrs):
    return node(name, "PartitionedCall", *inputs, f=func(callee), Tin=list(Tin), Tout=list(Tout), **attrs)


def function(name, args, returns, *nodes):
    """`args` maps a name to a dtype, and `returns` a tensor to its dtype."""
    signature = "".join(f'input_arg {{ name: "{arg}" {type_} }} ' for arg, type_ in args.items())
    signature += "".join(f'output_arg {{ name: "r{n}" {type_} }} ' for n, type_ in enumerate(returns.values()))
    body = "".join("node_def" + text.removeprefix("node") for text in nodes)
    rets = "".join(f'ret {{ key: "r{n}" value: "{written}" }} ' for n, written in enumerate(returns))
    return f'function {{ signature {{ name: "{name}" {signature} }} {body} {rets} }}\n'


def text_of(*parts):
    library = "".join(part for part in parts if part.startswith("function"))
    nodes = "".join(part for part in parts if not part.startswith("function"))
    return nodes + (f"library {{ {library} }}\n" if library else "") + "versions { producer: 1200 }\n"


def meta_graph(parts, **signatures):
    """Each signature is a pair of inputs and outputs, each from a key to a node."""

    def tensors(field, nodes):
        return "".join(f'{field} {{ key: "{key}" value {{ name: "{name}:0" }} }} ' for key, name in nodes.items())

    listed = [
        f'signature_def {{ key: "{key}" value {{ {tensors("inputs", inputs)} {tensors("outputs", outputs)} }} }}\n'
        for key, (inputs, outputs) in signatures.items()
    ]
    return f"graph_def {{ {text_of(*parts)} }}\n{''.join(listed)}".encode()


def graph(*parts):
    return graphstat.load(text_of(*parts).encode())


def case(name):
    return graphstat.load(CASES / f"{name}.pbtxt")


def sample(name):
    return graphstat.load(SAMPLES / name)
