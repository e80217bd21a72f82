"""DOT to SVG or PNG. The only user of pygraphviz, which is an extra."""

from importlib.util import find_spec

from graphstat.errors import GraphstatError

INSTALL_HINT = "Install it with: pip install 'pygraphviz>=2'"


def can_lay_out() -> bool:
    return find_spec("pygraphviz") is not None


def require_layout() -> None:
    if not can_lay_out():
        raise GraphstatError(f"SVG and PNG need pygraphviz, which is the extra [draw]; DOT doesn't. {INSTALL_HINT}")


def to_image(dot: str, image_format: str) -> bytes:
    require_layout()
    try:
        import pygraphviz

        graph = pygraphviz.AGraph(string=dot, strict=False)
        if image_format == "png":
            graph.graph_attr.update(dpi=120, size="100,100")  # in inches: cairo refuses a much larger picture
        return bytes(graph.draw(format=image_format, prog="dot"))
    except (ImportError, OSError, ValueError) as error:
        raise GraphstatError(f"Graphviz couldn't lay the drawing out: {error}. Try a .dot file.") from None
