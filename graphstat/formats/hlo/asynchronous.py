"""The text writes `dot-start` for an `async-start` that calls a computation with only a `dot`. This undoes that."""

from dataclasses import replace

from graphstat.formats.hlo.attrs import CONTROL
from graphstat.formats.hlo.opcodes import ASYNC_SHORTHANDS
from graphstat.formats.hlo.syntax import NO_METADATA, Computation, Form, Instruction, Module, TupleType
from graphstat.formats.reading import Refused

_OF_THE_START = (CONTROL, "async_execution_thread", "sharding")


def unfolded(module: Module) -> Module:
    computations: list[Computation] = []
    for computation in module.computations:
        instructions = [
            _unfolded(own, computations) if own.form.opcode in ASYNC_SHORTHANDS else own
            for own in computation.instructions
        ]
        computations.append(Computation(computation.name, instructions, computation.root))
    return module._replace(computations=computations)


def _unfolded(instruction: Instruction, computations: list[Computation]) -> Instruction:
    """Adds the computation that a start calls."""
    opcode, _, part = instruction.form.opcode.rpartition("-")
    attrs = {key: value for key, value in instruction.form.attrs.items() if key in _OF_THE_START}
    if part == "start":
        attrs["calls"] = f"{instruction.name}.calls.{len(computations)}"
        computations.append(_callee(attrs["calls"], opcode, instruction))
    return instruction._replace(form=replace(instruction.form, opcode=f"async-{part}", attrs=attrs))


def _callee(name: str, opcode: str, start: Instruction) -> Computation:
    match start.form.type:
        case TupleType((TupleType(operand_types), result_type, *_)):
            forms = (Form(kind, "parameter", {}, number) for number, kind in enumerate(operand_types))
        case _:
            raise Refused("its shape must be a tuple that starts with its operands' and its result's", start.offset)
    parameters = [Instruction(f"{start.name}@{n}", form, [], NO_METADATA, start.offset) for n, form in enumerate(forms)]
    attrs = {key: value for key, value in start.form.attrs.items() if key not in _OF_THE_START}
    root = start._replace(form=Form(result_type, opcode, attrs), operands=[own.name for own in parameters])
    return Computation(name, [*parameters, root], root.name)
