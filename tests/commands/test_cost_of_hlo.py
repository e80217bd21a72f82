import graphstat

SCAN = """HloModule scan, is_scheduled=true
step {
  rows = f32[30,8] parameter(0)
  kept = f32[30,8] parameter(1)
  i = s32[] parameter(2)
  zero = s32[] constant(0)
  row = f32[1,8] dynamic-slice(rows, i, zero), dynamic_slice_sizes={1,8}
  squared = f32[1,8] multiply(row, row)
  ROOT stored = f32[30,8] dynamic-update-slice(kept, squared, i, zero)
}
body {
  state = (s32[], f32[30,8], f32[30,8]) parameter(0)
  i = s32[] get-tuple-element(state), index=0
  rows = f32[30,8] get-tuple-element(state), index=1
  kept = f32[30,8] get-tuple-element(state), index=2
  one = s32[] constant(1)
  next = s32[] add(i, one)
  fused = f32[30,8] fusion(rows, kept, i), kind=kLoop, calls=step
  ROOT result = (s32[], f32[30,8], f32[30,8]) tuple(next, rows, fused)
}
condition {
  state = (s32[], f32[30,8], f32[30,8]) parameter(0)
  i = s32[] get-tuple-element(state), index=0
  end = s32[] constant(30)
  ROOT more = pred[] compare(i, end), direction=LT
}
ENTRY main {
  x = f32[30,8] parameter(0)
  zero = s32[] constant(0)
  start = (s32[], f32[30,8], f32[30,8]) tuple(zero, x, x)
  ROOT loop = (s32[], f32[30,8], f32[30,8]) while(start), condition=condition, body=body
}"""
CHAIN = """HloModule chain, is_scheduled=true
inner {
  a = f32[10] parameter(0)
  wide = f32[10,1000] broadcast(a), dimensions={0}
  doubled = f32[10,1000] add(wide, wide)
  ROOT corner = f32[1,5] slice(doubled), slice={[0:1], [0:5]}
}
ENTRY main {
  x = f32[10] parameter(0)
  ROOT fused = f32[1,5] fusion(x), kind=kLoop, calls=inner,
      metadata={op_name="jit(f)/encoder/slice" source_file="model.py" source_line=12}
}"""
PARTITIONED = """HloModule shards, is_scheduled=true, num_partitions=4
sum {
  a = f32[] parameter(0)
  b = f32[] parameter(1)
  ROOT c = f32[] add(a, b)
}
ENTRY main {
  x = f32[1,6] parameter(0), sharding={devices=[4,1]<=[4]}
  start = (f32[1,6], f32[4,6]) all-gather-start(x), dimensions={0}, replica_groups={{0,1,2,3}}
  whole = f32[4,6] all-gather-done(start)
  summed = f32[1,6] all-reduce(x), to_apply=sum, replica_groups={{0,1,2,3}}
  ROOT both = (f32[4,6], f32[1,6]) tuple(whole, summed)
}"""
ASSIGNMENT = """BufferAssignment:
allocation 0: size 40, parameter 0, shape |f32[10]| at ShapeIndex {}:
 value: <3 x @0> (size=40,offset=0): f32[10]{0}
allocation 1: size 20, output shape is |f32[1,5]|, maybe-live-out:
 value: <4 fused @0> (size=20,offset=0): f32[1,5]{1,0}
allocation 2: size 64, preallocated-temp:

Total bytes used: 124 (124B)
"""


def cost_of(text):
    return graphstat.count_cost(graphstat.load(text.encode()))


def test_only_a_fusions_operands_and_results_touch_memory():
    cost = cost_of(CHAIN)
    (fusion,) = cost.fusions
    assert (fusion.bytes, fusion.flops, fusion.scope) == (4 * (10 + 5), 10_000, "encoder")
    assert fusion.flops_per_byte == round(10_000 / 60, 2)
    assert cost.peak_bytes == 4 * 5


def test_a_fusion_in_a_loop_moves_one_row_in_each_turn():
    (fusion,) = cost_of(SCAN).fusions
    row, index = 4 * 8, 4
    assert (fusion.runs, fusion.bytes, fusion.flops) == (30, 30 * (row + index + row), 30 * 8)


def test_a_stated_trip_count_decides():
    stated = SCAN.replace("body=body", 'body=body, backend_config={"known_trip_count":{"n":"7"}}')
    assert [loop.turns for loop in cost_of(stated).loops] == [7]


def test_a_partitioned_module_lists_its_collectives_and_says_whose_figures_they_are():
    cost = cost_of(PARTITIONED)
    assert [(own.op, own.bytes) for own in cost.collectives] == [("all-gather-start", 4 * 24), ("all-reduce", 4 * 6)]
    assert any("one device" in note for note in cost.notes)


def test_a_partitioned_module_has_the_shapes_of_shards_already():
    graph = graphstat.load(PARTITIONED.encode())
    (x,) = [tensor for tensor in graphstat.list_shapes(graph).tensors if tensor.name == "x:0"]
    assert x.shard_shape == (1, 6)
    assert not graphstat.check(graph)


def test_the_buffer_assignment_beside_a_module_is_read(tmp_path):
    module = tmp_path / "module_0001.chain.cpu_after_optimizations.txt"
    module.write_text(CHAIN)
    assert graphstat.count_cost(graphstat.load(module)).xla_bytes is None
    (tmp_path / f"{module.stem}-buffer-assignment.txt").write_text(ASSIGNMENT, newline="\r\n")
    cost = graphstat.count_cost(graphstat.load(module))
    assert cost.xla_bytes == 124
    assert [own.purpose for own in cost.allocations] == ["parameter", "output", "temporary"]
    assert cost.allocations[1].buffers == (("fused", "f32[1,5]", 20, "output"),)


def test_show_gives_the_source_line():
    detail = graphstat.show_node(graphstat.load(CHAIN.encode()), "fused")
    assert (detail.scope, detail.source) == ("encoder", "model.py:12")


def test_every_command_counts_the_parameters_as_instructions():
    graph = graphstat.load(CHAIN.encode())
    summary = graphstat.summarize(graph)
    assert summary.nodes + summary.function_nodes == len(graphstat.list_nodes(graph).nodes) == 6
    assert sum(row.count for row in graphstat.count_ops(graph).ops) == 6
