"""Writes the facts of TFLite's schema, as ai-edge-litert's own reader has them: slots, types, defaults and enums."""

import inspect
import json
import re
from pathlib import Path

from ai_edge_litert import schema_py_generated as schema

OUTPUT = Path(__file__).parent.parent / "graphstat/formats/tflite/schema.json"


def snake_case(name):
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()


def field_facts(accessor):
    """Its slot, its type and its default. None for a method that isn't a field's own."""
    code = inspect.getsource(accessor)
    offset = re.search(r"_tab\.Offset\((\d+)\)", code)
    if not offset or re.search(r"VectorLen|AsNumpy|o == 0|NestedRoot", code):
        return None
    number, table = re.search(r"Get\(flatbuffers\.number_types\.(\w+)Flags", code), re.search(r"obj = (\w+)\(\)", code)
    kind = number[1] if number else table[1] if table else "string" if "_tab.String" in code else "union"
    if "_tab.Vector(" in code:
        return [int(offset[1]), f"[{kind}]", None]
    return [int(offset[1]), kind, eval(code.rpartition("return")[2])]


def main():
    tables, enums = {}, {}
    for name, owner in inspect.getmembers(schema, inspect.isclass):
        members = {key: value for key, value in vars(owner).items() if not key.startswith("__")}
        if "GetRootAs" in members:
            fields = {snake_case(key): field_facts(own) for key, own in members.items() if inspect.isfunction(own)}
            tables[name] = {key: facts for key, facts in fields.items() if facts}
        elif members and all(isinstance(value, int) for value in members.values()):
            enums[name] = sorted(members, key=members.get)
            assert [members[key] for key in enums[name]] == list(range(len(members)))
    sections = [
        f'"{title}": {{\n' + ",\n".join(f'"{name}": {json.dumps(own)}' for name, own in rows.items()) + "\n}"
        for title, rows in (("tables", tables), ("enums", enums))
    ]
    OUTPUT.write_text("{\n" + ",\n".join(sections) + "\n}\n")


if __name__ == "__main__":
    main()
