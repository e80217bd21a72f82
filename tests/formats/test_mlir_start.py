"""MLIR is known by how it starts."""

import pytest

import graphstat

FUNCTION = "func.func @main() {\n  return\n}\n"


@pytest.mark.parametrize(
    "text",
    [
        "#config = {tile = 4 : i64}\n" + FUNCTION,
        "#config={\n  tile = 4\n}\n" + FUNCTION,
        '#a.b = 4 : i32\n#c = "x"\nmodule {\n' + FUNCTION + "}",
        "!t=tensor<4xf32>\n" + FUNCTION,
        FUNCTION.replace(" @", "@"),
        '"builtin.module" () ({\n' + FUNCTION + "}) : () -> ()",
    ],
)
def test_mlir(text):
    assert [function.name for function in graphstat.load(text.encode()).functions] == ["main"]


def test_a_text_proto_whose_comment_looks_like_an_alias():
    assert graphstat.load(b'#rate = 0.1\n# more\n\nnode { name: "a" op: "NoOp" }').container == "graphdef"
