"""Makes one input for bench.py. Usage: bench_inputs.py KIND TARGET [SOURCE]"""

import gzip
import random
import re
import sys
from itertools import pairwise
from pathlib import Path

from google.protobuf import text_encoding, text_format

from graphstat.formats.tensorflow.schema import message_class

CONSTANT = """node {
  name: "layer%d/weights"
  op: "Const"
  attr {
    key: "value"
    value {
      tensor {
        dtype: DT_FLOAT
        tensor_shape {
          dim {
            size: %d
          }
        }
        tensor_content: "%s"
      }
    }
  }
}
"""


def unzipped(target, source):
    target.write_bytes(gzip.decompress(source.read_bytes()))


def node_per_line(target, source):
    target.write_bytes(re.sub(rb"\n +|\n(?=\})", b" ", source.read_bytes()))


def frozen(target):
    """260 MB of random weights as text, in constants from 1 KiB to 4 MiB."""
    rng = random.Random(0)
    with target.open("w") as file:
        while file.tell() < 260e6:
            count = 2 ** rng.randrange(8, 21)
            file.write(CONSTANT % (file.tell(), count, text_encoding.CEscape(rng.randbytes(4 * count), False)))


def tenfold(target, source):
    """Ten copies of the nodes. Each has its own names, so that no copy is spared work by the one before."""
    text = source.read_bytes()
    nodes = text[: re.search(rb"(?m)^(?:library|versions) \{", text).start()]
    with target.open("wb") as file:
        for copy in range(10):
            file.write(re.sub(rb'(\n  name: "|\n  input: "\^?|s: "loc:@)', rb"\1c%d/" % copy, nodes))
        file.write(text[len(nodes) :])


def ten_sections(target, source):
    target.write_bytes(b"\n// -----\n".join([source.read_bytes()] * 10))


def called_modules(target, source):
    """As many copies of an HLO module as the name ends with. Each has its own names, and a new entry calls them all."""
    header, _, text = gzip.decompress(source.read_bytes()).decode().partition("\n")
    name, result = re.search(r"(?m)^ENTRY (\S+) .* -> (.*) \{$", text).groups()
    parameters = re.findall(r"(?m)^ *(\S+)( = \S+ parameter\((\d+)\))", text[text.index("\nENTRY ") :])
    arguments = ", ".join(own for own, _, _ in sorted(parameters, key=lambda parameter: int(parameter[2])))
    copies = range(size_of(target))
    lines = [header, *(text.replace("\nENTRY ", "\n").replace("%", f"%c{copy}.") for copy in copies), "ENTRY all {"]
    lines += [own + rest for own, rest, _ in parameters]
    lines += [f"call{copy} = {result} call({arguments}), to_apply=c{copy}.{name[1:]}" for copy in copies]
    results = ", ".join(f"call{copy}" for copy in copies)
    target.write_text("\n".join([*lines, f"ROOT results = tuple({results})", "}"]))


def changed(target, source):
    """With one layer renamed."""
    target.write_bytes(source.read_bytes().replace(b"layer_35/", b"block_35/"))


def copies(target, source):
    target.mkdir()
    for number in range(800):
        (target / f"dump_{number}.pbtxt").write_bytes(source.read_bytes())


def node(name, op, *inputs, **attrs):
    values = [f"attr {{ key: '{key}' value {{ {value} }} }}" for key, value in attrs.items()]
    return f"node {{ name: '{name}' op: '{op}' input: {list(inputs)} {' '.join(values)} }}"


FLOAT = "type: DT_FLOAT"
FIRST = node("first", "Placeholder", dtype=FLOAT, shape="shape { dim { size: 2 } }")


def size_of(target):
    """These graphs have about as many nodes as the number that their name ends with, from `first` to `last`."""
    return int(target.name.rpartition("_")[2])


def names_of(count):
    return ["first", *(f"layer{number // 10}/n{number}" for number in range(count - 1)), "last"]


def write(target, *parts):
    """As TensorFlow prints it."""
    graph_def = text_format.Parse("\n".join([FIRST, *parts]), message_class("GraphDef")())
    target.write_text(text_format.MessageToString(graph_def))


def chain(target):
    write(target, *(node(name, "Tanh", source, T=FLOAT) for source, name in pairwise(names_of(size_of(target)))))


def fan(target):
    """One node feeds all, and one reads half of them and waits for the others."""
    names = names_of(size_of(target))[1:-1]
    ops = (node(name, "LeakyRelu", "first", T=FLOAT, alpha=f"f: {alpha}") for alpha, name in enumerate(names))
    read, awaited = names[::2], [f"^{name}" for name in names[1::2]]
    write(target, *ops, node("last", "AddN", *read, *awaited, T=FLOAT, N=f"i: {len(read)}"))


def switches(target):
    """Each is inside the branch of the one before."""
    parts = []
    for source, name in pairwise(names_of(size_of(target) // 3)):
        parts.append(node(f"{name}_if", "Placeholder", dtype="type: DT_BOOL"))
        parts.append(node(f"{name}_switch", "Switch", source, f"{name}_if", T=FLOAT))
        parts.append(node(name, "Tanh", f"{name}_switch:1", T=FLOAT))
    write(target, *parts)


def functions(target):
    """A chain of calls, each of a function of its own."""
    pairs = list(enumerate(pairwise(names_of(size_of(target) // 2))))
    types = {"Tin": f"list {{ {FLOAT} }}", "Tout": f"list {{ {FLOAT} }}"}
    calls = (
        node(name, "PartitionedCall", source, f=f"func {{ name: 'f{n}' }}", **types) for n, (source, name) in pairs
    )
    arguments = f"input_arg {{ name: 'a' {FLOAT} }} output_arg {{ name: 'b' {FLOAT} }}"
    body = node("t", "Tanh", "a", T=FLOAT).replace("node", "node_def") + " ret { key: 'b' value: 't:y:0' }"
    library = (f"function {{ signature {{ name: 'f{n}' {arguments} }} {body} }}" for n, _ in pairs)
    write(target, *calls, "library {", *library, "}")


def tflite(target):
    """256 layers of n by n weights, for a name like `int8_n`. Those of `int4_n` have a scale for each 32."""
    sys.path.insert(0, str(Path(__file__).parent.parent))
    from tests.tflite_build import model, op, subgraph, tensor

    size, noise = size_of(target), random.Random(0).randbytes
    tensors, operators = [tensor("layer0/y", [None, size])], []
    for number in range(1, 257):
        x, weights, y = f"layer{number - 1}/y", f"layer{number}/weights", f"layer{number}/y"
        if target.name.startswith("int4"):
            blocks = "BlockwiseQuantization", {"scales": len(tensors), "zero_points": -1, "block_size": 32}
            tensors.append(tensor(f"{weights}_scales", [size, size // 32], "float16", b"\0<" * (size * size // 32)))
            quantization = {"details_type": 2, "details": blocks}
            tensors.append(tensor(weights, [size, size], "int4", noise(size * size // 2), quantization=quantization))
        else:
            tensors.append(tensor(weights, [size, size], "int8", noise(size * size), scale=[0.5] * size))
        tensors.append(tensor(y, [None, size]))
        operators.append(op("FULLY_CONNECTED", [x, weights], [y]))
    target.write_bytes(model(subgraph(tensors, operators)))


if __name__ == "__main__":
    kind, *paths = sys.argv[1:]
    makers = [unzipped, node_per_line, frozen, tenfold, ten_sections, called_modules, changed, copies]
    makers += [chain, fan, switches, functions, tflite]
    {maker.__name__: maker for maker in makers}[kind](*map(Path, paths))
