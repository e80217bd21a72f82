"""Reads an HloModuleProto, alone or inside an HloProto or an HloSnapshot, as a binary or a text proto."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, partial

from google.protobuf.message import DecodeError

from graphstat.errors import shorten
from graphstat.formats.hlo import build
from graphstat.formats.hlo.attrs import CONTROL
from graphstat.formats.hlo.grammar import listed
from graphstat.formats.hlo.proto_attrs import callee_attrs, spelled_attrs, spelled_map
from graphstat.formats.hlo.proto_types import literal_bytes, spelled_shape
from graphstat.formats.hlo.syntax import Computation, Form, Instruction, Metadata, Module
from graphstat.formats.hlo.types import read_type
from graphstat.formats.names import UniqueNames
from graphstat.formats.reading import Refused
from graphstat.formats.tensorflow import schema
from graphstat.formats.tensorflow.schema import Message
from graphstat.formats.tensorflow.text_tuned import TextEncoder
from graphstat.ir.graph import Graph, TensorType

# By how many messages are around the module.
_MESSAGES = ("HloModuleProto", "HloProto", "HloSnapshot")
_NO_NAME = re.compile(r"[^\w.-]|^$")
_LOCAL_ID = 2**32 - 1  # newer ids have their computation's above these bits, and operands leave that out


def read_text(content: str, wrappers: int) -> Graph:
    return read(TextEncoder().encode(re.sub(r"\A\ufeff", "   ", content).encode(), _MESSAGES[wrappers]), wrappers)


def read(data: bytes, wrappers: int) -> Graph:
    try:
        message = schema.message_class(_MESSAGES[wrappers]).FromString(data)
    except DecodeError:
        raise Refused("is an HLO proto that is cut off, damaged or nested too deeply") from None
    for field in ("hlo", "hlo_module")[2 - wrappers :]:
        message = getattr(message, field)
    return build.to_graph(_Reader(message).module())


def _names(messages: Iterable[Message]) -> list[str]:
    """A proto refers by id, so its names may repeat and have any characters."""
    names = UniqueNames()
    return [names.claim(_NO_NAME.sub("_", own.name)) for own in messages]


class _Reader:
    def __init__(self, module: Message) -> None:
        self._module = module
        self._names = _names(module.computations)
        self._name_by_id = dict(zip((own.id for own in module.computations), self._names, strict=True))
        self._type, self._form = cache(read_type), cache(self._read_form)

    def module(self) -> Module:
        module = self._module
        if not module.computations:
            raise Refused("is an HLO proto with no computation")
        computations = list(map(self._computation, self._names, module.computations))
        entry = self._name_by_id.get(module.entry_computation_id, self._names[-1])
        shardings = (module.spmd_output_sharding, *module.spmd_parameters_shardings)
        is_for_several = any(own.tile_assignment_dimensions for own in shardings)
        return Module(module.name, computations, entry, is_for_several, spelled_map(module.frontend_attributes))

    def _computation(self, name: str, computation: Message) -> Computation:
        ids = [own.id & _LOCAL_ID for own in computation.instructions]
        names = dict(zip(ids, _names(computation.instructions), strict=True))
        try:
            instructions = [self._instruction(own, names) for own in self._in_order(computation)]
            return Computation(name, instructions, names[computation.root_id & _LOCAL_ID])
        except LookupError:
            raise Refused(f"is damaged: {shorten(name)} refers to an id that the module lacks") from None
        except ValueError:
            raise Refused(f"is damaged: {shorten(name)} has a shape that is malformed or nested too deeply") from None

    def _in_order(self, computation: Message) -> list[Message]:
        """That of the schedule, as in the text."""
        sequence = self._module.schedule.sequences[computation.id].instruction_ids
        places = {own & _LOCAL_ID: place for place, own in enumerate(sequence)}
        return sorted(computation.instructions, key=lambda own: places.get(own.id & _LOCAL_ID, 0))

    def _instruction(self, message: Message, names: Mapping[int, str]) -> Instruction:
        def named(ids: Sequence[int]) -> list[str]:
            return [names[own & _LOCAL_ID] for own in ids]

        attrs = spelled_attrs(message, self._module.payloads)
        attrs |= callee_attrs(message.opcode, [self._name_by_id[own] for own in message.called_computation_ids])
        if message.control_predecessor_ids:
            attrs[CONTROL] = listed(named(message.control_predecessor_ids))
        number = message.parameter_number if message.opcode == "parameter" else None
        form = self._form(spelled_shape(message.shape), message.opcode, tuple(attrs.items()), number)
        if message.opcode == "constant" and isinstance(form.type, TensorType):
            form = Form(form.type, form.opcode, attrs, None, cache(partial(literal_bytes, form.type, message.literal)))
        return Instruction(names[message.id & _LOCAL_ID], form, named(message.operand_ids), self._metadata(message))

    def _read_form(self, shape: str, opcode: str, attrs: Iterable[tuple[str, str]], number: int | None) -> Form:
        return Form(self._type(shape), opcode, dict(attrs), number)

    def _metadata(self, instruction: Message) -> Metadata:
        stated, index = instruction.metadata, self._module.stack_frame_index
        file, line = stated.source_file, stated.source_line
        frame = _row(index.stack_frames, stated.stack_frame_id)
        if place := frame and _row(index.file_locations, frame.file_location_id):
            file, line = _row(index.file_names, place.file_name_id), place.line
        return Metadata(stated.op_name, f"{file}:{line}" if file else None)


def _row(table: Sequence[Message], number: int) -> Message:
    return table[number - 1] if 0 < number <= len(table) else None
