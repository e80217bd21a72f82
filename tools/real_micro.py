"""Builds .tflite models, and asks the real TensorFlow Lite Micro about them. It may abort, so that is in a child."""

import mmap
import os
import re
import signal
import tempfile
from typing import NamedTuple

import flatbuffers
import numpy as np
from flatbuffers import flexbuffers
from tflite_micro.python.tflite_micro import _runtime, runtime
from tflite_micro.tensorflow.lite.micro.python import schema_py_generated as schema

REFUSED, LOADS, RUNS = range(3)
SCALE = 1 / 16
_SECONDS = 20


class Operand(NamedTuple):
    type: str
    """A dtype, with a q before it if it has a scale."""
    shape: tuple
    values: object = None
    """Of a constant."""
    is_state: bool = False
    scale: float = SCALE
    channels: int = 1


class Op(NamedTuple):
    name: str
    inputs: list
    """The indices of tensors, as are the outputs."""
    outputs: list
    options: tuple = ()
    """The name of their table, and their values. A custom op has only the values."""


class Verdict(NamedTuple):
    loads: bool
    head: int | None
    total: int | None
    said: str


def type_code(name):
    return getattr(schema.TensorType, name.removeprefix("q").upper())


def _filled(table, **fields):
    for field, value in fields.items():
        assert hasattr(table, field), field
        setattr(table, field, value)
    return table


def _tensor(operand, buffers):
    tensor = _filled(schema.TensorT(), shape=operand.shape, type=type_code(operand.type), isVariable=operand.is_state)
    if operand.type.startswith("q"):
        scales, zeros = [operand.scale] * operand.channels, [0] * operand.channels
        tensor.quantization = _filled(schema.QuantizationParametersT(), scale=scales, zeroPoint=zeros)
    if operand.values is not None:
        dtype = operand.type if operand.type in ("int16", "int32") else "int64"  # with room for any type
        tensor.buffer = len(buffers)
        buffers.append(_buffer(np.full(operand.shape, operand.values, dtype)))
    return tensor


def _buffer(array):
    return _filled(schema.BufferT(), data=np.frombuffer(array.tobytes(), "uint8"))


def _operator(op, codes):
    operator = _filled(schema.OperatorT(), opcodeIndex=len(codes), inputs=op.inputs, outputs=op.outputs)
    number = getattr(schema.BuiltinOperator, op.name, schema.BuiltinOperator.CUSTOM)
    code = _filled(schema.OperatorCodeT(), builtinCode=number, deprecatedBuiltinCode=min(number, 127))
    codes.append(code)
    if number == schema.BuiltinOperator.CUSTOM:
        code.customCode = op.name
        operator.customOptions = list(flexbuffers.Dumps(op.options[-1] if op.options else {}))
    elif op.options:
        table, values = op.options
        operator.builtinOptionsType = getattr(schema.BuiltinOptions, f"{table}Options")
        operator.builtinOptions = _filled(getattr(schema, f"{table}OptionsT")(), **values)
    return operator


def model_of(operands, ops, inputs, outputs):
    buffers, codes = [schema.BufferT()], []
    tensors, operators = [_tensor(own, buffers) for own in operands], [_operator(op, codes) for op in ops]
    subgraph = _filled(schema.SubGraphT(), tensors=tensors, operators=operators, inputs=inputs, outputs=outputs)
    builder = flatbuffers.Builder(1024)
    builder.ForceDefaults(True)  # so that a type can be changed in place
    model = _filled(schema.ModelT(), version=3, operatorCodes=codes, subgraphs=[subgraph], buffers=buffers)
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def _in_child(work, log):
    if (child := os.fork()) == 0:
        try:
            os.dup2(log.fileno(), 2)
            work()
        finally:
            os._exit(0)
    os.waitpid(child, 0)


def outcomes(count, make_model):
    """REFUSED, LOADS or RUNS for each number. After a crash, a new child goes on with the next."""
    results = np.frombuffer(mmap.mmap(-1, 4 * (count + 1)), "int32")
    recording = _runtime.PythonInterpreterConfig.kAllocationRecording

    def work():
        for number in range(results[count], count):
            results[count] = number + 1
            signal.alarm(_SECONDS)
            try:
                interpreter = _runtime.InterpreterWrapper(make_model(number), [], 2**15, 0, recording, 0)
                results[number] = LOADS
                results[number] = LOADS if interpreter.Invoke() else RUNS
            except RuntimeError:
                pass

    with open(os.devnull, "w") as log:
        while results[count] < count:
            _in_child(work, log)
    return results[:count].tolist()


def verdict(content, arena_size=2**28):
    def work():
        signal.alarm(_SECONDS)
        runtime.Interpreter.from_bytes(content, arena_size=arena_size).print_allocations()

    with tempfile.TemporaryFile("w+", errors="replace") as log:
        _in_child(work, log)
        log.seek(0)
        said = log.read()
    sizes = {part: int(size) for part, size in re.findall(r"Arena allocation (\w+) (\d+) bytes", said)}
    return Verdict(bool(sizes), sizes.get("head"), sizes.get("total"), "" if sizes else " ".join(said.split()))
