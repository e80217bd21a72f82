import gzip

import pytest
from google.protobuf import text_format

import graphstat
from graphstat import GraphstatError
from graphstat.formats.tensorflow import schema
from graphstat.formats.tensorflow.wire import delimited
from tests.build import SAMPLES
from tests.hlo_texts import proto_of


def message_of(name):
    return schema.message_class("HloModuleProto").FromString(proto_of(name))


def nodes(graph):
    return {(body, node.name): (node, node.common) for body, own in graph.bodies() for node in own}


@pytest.fixture(params=["before", "after"])
def twins(request):
    (proto,) = SAMPLES.glob(f"jax/*{request.param}_optimizations.hlo.pb")
    return graphstat.load(proto), graphstat.load(str(proto).replace(".hlo.pb", ".txt"))


def test_a_proto_has_the_nodes_of_its_text(twins):
    from_proto, from_text = twins
    assert nodes(from_proto) == nodes(from_text)
    assert from_proto.signatures == from_text.signatures


def test_both_lead_back_to_the_program(twins):
    source = (SAMPLES.parent / "tools/make_hlo.py").read_text().splitlines()
    for graph in twins:
        dots = {node.common.scope.split("/")[0]: node for node, _ in nodes(graph).values() if node.op == "dot"}
        file, line = dots["dense"].common.location.split(":")
        assert (file, source[int(line) - 1].strip()) == ("make_hlo.py", "return state @ readout")
        assert [loop.turns for loop in graphstat.count_cost(graph).loops] == [10]


def test_a_scheduled_module_is_in_the_order_of_its_schedule():
    from_proto, from_text = map(graphstat.load, sorted(SAMPLES.glob("jax/*after_optimizations.*")))
    assert [node.name for node in from_proto.nodes] == [node.name for node in from_text.nodes]


@pytest.mark.parametrize("wrappers", [0, 1, 2])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_module_alone_or_wrapped(wrappers, pack):
    data = proto_of("short")
    for _ in range(wrappers):
        data = delimited(1, data)
    assert graphstat.count_cost(pack(data)).multiply_adds == 24


@pytest.mark.parametrize("wrapper", ["%s", "hlo_module { %s }", "# a comment\nhlo { hlo_module { %s } }"])
def test_a_text_proto(wrapper):
    printed = text_format.MessageToString(message_of("short")) + 'host_program_shape { parameter_names: "a" }'
    assert graphstat.count_cost((wrapper % printed).encode()).multiply_adds == 24


def test_names_that_repeat_or_look_like_ports_are_kept_apart():
    message = message_of("short")
    for instruction in message.computations[0].instructions:
        instruction.name = "a:0"
    graph = graphstat.load(message)
    assert [node.name for node in graph.nodes] == ["a_0", "a_0_1", "a_0_2"]
    assert graph.nodes[-1].inputs == ("a_0", "a_0_1")


def test_a_backend_config_among_the_modules_payloads():
    message = message_of("short")
    message.payloads.extend([b"first", b'{"a": "\xff"}'])
    message.computations[0].instructions[-1].backend_config_payload.id = 1
    assert graphstat.load(message).nodes[-1].attrs["backend_config"] == b'{"a": "\xff"}'


def test_a_newer_opcode_has_a_note():
    message = message_of("short")
    message.computations[0].instructions[-1].opcode = "fold"
    assert "fold" in graphstat.load(message).notes[0]


def test_damage_is_reported():
    with pytest.raises(GraphstatError, match="HLO proto that is cut off"):
        graphstat.load(proto_of("short")[:60])
    message = message_of("short")
    message.computations[0].instructions[-1].operand_ids[0] = 99
    with pytest.raises(GraphstatError, match="main refers to an id that the module lacks"):
        graphstat.load(message)
