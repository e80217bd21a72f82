"""Makes one input for bench.py. Usage: bench_inputs.py KIND TARGET [SOURCE]"""

import gzip
import random
import re
import sys
from itertools import pairwise
from pathlib import Path

from google.protobuf import text_encoding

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
LINK = """node {
  name: "%s"
  op: "%s"
%s  attr {
    key: "%s"
    value {
      type: DT_FLOAT
    }
  }
}
"""


def unzipped(target, source):
    target.write_bytes(gzip.decompress(source.read_bytes()))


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


def changed(target, source):
    """With one layer renamed."""
    target.write_bytes(source.read_bytes().replace(b"layer_35/", b"block_35/"))


def copies(target, source):
    target.mkdir()
    for number in range(800):
        (target / f"dump_{number}.pbtxt").write_bytes(source.read_bytes())


def chain(target):
    """As long as the number that its name ends with."""
    names = [*(f"n{number}" for number in range(int(target.name.rpartition("_")[2]) - 1)), "last"]
    with target.open("w") as file:
        file.write(LINK % ("n0", "Placeholder", "", "dtype"))
        file.writelines(LINK % (name, "Tanh", f'  input: "{source}"\n', "T") for source, name in pairwise(names))


if __name__ == "__main__":
    kind, *paths = sys.argv[1:]
    {maker.__name__: maker for maker in (unzipped, frozen, tenfold, changed, copies, chain)}[kind](*map(Path, paths))
