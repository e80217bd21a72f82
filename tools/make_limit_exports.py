"""Exports the functions of tests/analyses/targets/limits.txt, and holds each verdict there to the real tool."""

import json
import lzma
import sys
from functools import partial
from itertools import chain

import real_targets
from compare_targets import export_all, function_case, real_errors
from refusals import batches, in_processes
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

from tests.analyses.targets.limit_cases import CASES, EXPORTS


def as_text(folder):
    model = SavedModel.FromString((folder / "saved_model.pb").read_bytes())
    model.meta_graphs[0].meta_info_def.ClearField("stripped_op_list")
    return str(model)


def disagreements(target):
    cases = [case for case in CASES if case.target == target and case.verdict != "unsure"]
    functions = batches([function_case(case.verdict, case.expression) for case in cases], 25)
    judged = chain.from_iterable(in_processes(partial(real_errors, target), functions))
    for verdict, expression, _, _, error in judged:
        if bool(error) != (verdict == "fails") or error.startswith(real_targets.CannotRunError.__name__):
            yield f"{target}: {verdict} {expression}\n    {' '.join(error.split())[:400] or 'It converts.'}"


def main():
    functions = [function_case("", expression) for expression in dict.fromkeys(case.expression for case in CASES)]
    in_processes(export_all, batches(functions, 25))
    texts = {expression: as_text(folder) for _, expression, folder, _ in functions}
    EXPORTS.write_bytes(lzma.compress(json.dumps(texts).encode()))
    return "\n".join(line for target in real_targets.TOOLS for line in disagreements(target)) or 0


if __name__ == "__main__":
    sys.exit(main())
