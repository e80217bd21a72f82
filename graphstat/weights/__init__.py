"""The values of a model's variables and constants: where they are, and their statistics."""


def constant_name(node: str, function: str | None) -> str:
    return f"{node}@{function}" if function else node
