"""Scores graphstat against TensorFlow's recorded answers. Exits with 1 if a score falls short.

Usage: conformance.py FOLDER, where the folder has the test data.
"""

import gzip
import json
import math
import os
import sys
from collections import Counter
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import micro_scores
from google.protobuf import text_format
from int8_findings import foreseen_float_ops
from run_scores import are_good, score

import graphstat
from graphstat.cli.main import run
from graphstat.commands.clusters import golden_lines
from graphstat.formats.shardings import read_sharding
from graphstat.formats.tensorflow import schema

JIT = "corpus/tensorflow-2.0/jit"


def read_json(path):
    return json.loads(gzip.decompress(path.read_bytes()))


def golden(clustering):
    return "\n".join(golden_lines(clustering)) + "\n"


def try_load(path):
    try:
        return graphstat.load(path)
    except graphstat.GraphstatError:
        return None


def corpus_counts(shared):
    """corpus: TensorFlow's counts, or a refusal where it refuses"""
    for name, expected in read_json(shared / "corpus/expected.json.gz").items():
        graph = try_load(shared / "corpus" / name)
        found = {"refused": True}
        if graph:
            summary = graphstat.summarize(graph)
            found = {key: getattr(summary, key) for key in ("nodes", "functions", "function_nodes")}
            found["ops"] = {row.op: row.count for row in graphstat.count_ops(graph).ops}
        yield name, found == {key: value for key, value in expected.items() if key != "tensors"}


def corpus_text_paths(shared):
    """corpus: the tuned text path gives the graph that the protobuf library gives"""
    messages = {"graphdef": "GraphDef", "metagraph": "MetaGraphDef", "savedmodel": "SavedModel"}
    for name in read_json(shared / "corpus/expected.json.gz"):
        path = shared / "corpus" / name
        data = gzip.decompress(path.read_bytes()) if name.endswith(".gz") else path.read_bytes()
        graph = try_load(path)
        if graph and graph.container in messages and b"\x12" not in data:
            message = text_format.Parse(data, schema.message_class(messages[graph.container])())
            yield name, graph == graphstat.load(message)


def imagenet(shared):
    """keras_imagenet_main: its size, and the variables behind its handles"""
    graph = graphstat.load(shared / JIT / "keras_imagenet_main.pbtxt")
    yield "nodes", graphstat.summarize(graph).nodes == 2853
    handles = [row for row in graphstat.list_shapes(graph, recorded=True).attrs if row.attr == "_handle_shapes"]
    yield "float32 [1001]", ("float32", (1001,)) in [(row.dtype, row.shape) for row in handles]


def recorded_clusters(shared):
    """clusters/recorded: summaries byte for byte, and the clusters of later stages"""
    folder = shared / "clusters/recorded"
    for path in sorted(folder.glob("*.summary")):
        clustering = graphstat.find_clusters(graphstat.load(path.with_suffix(".pbtxt.gz")))
        yield path.name, golden(clustering) == path.read_text()
    for name, count in (("transformer_train", 7), ("v1_cond_train", 12)):
        encapsulated, built = (
            graphstat.find_clusters(graphstat.load(folder / f"{name}.{stage}.pbtxt.gz"))
            for stage in ("encapsulate_subgraphs_after", "build_xla_ops")
        )
        yield f"{name}, encapsulated", len(encapsulated.clusters) == count
        yield f"{name}, built", len(built.clusters) == count and golden(built) == golden(encapsulated)


def predictions(answers, path_of):
    for members in sorted(answers.glob("*.members.json.gz")):
        name = members.name.removesuffix(".members.json.gz")
        graph, expected = graphstat.load(path_of(name)), read_json(members)
        is_right = True
        for stage, key in (("mark", "after_marking"), ("final", "final")):
            found = graphstat.find_clusters(graph, graphstat.ClusterOptions(stage=stage))
            is_right &= {node: cluster.name for cluster in found.clusters for node in cluster.nodes} == expected[key]
            is_right &= len([node for node in found.unclustered if node.reason]) == found.unclustered_nodes
        yield name, is_right and golden(found) == (answers / f"{name}.summary").read_text()


def golden_clusters(shared):
    """clusters/golden: members at both stages, the summary byte for byte, a reason for each unclustered node"""
    return predictions(shared / "clusters/golden", lambda name: next((shared / JIT).glob(f"{name}.pbtxt*")))


def predicted_clusters(shared):
    """clusters/predict: the same"""
    return predictions(shared / "clusters/predict", lambda name: shared / f"clusters/predict/{name}.pbtxt.gz")


def explained_marks(shared):
    """clusters/recorded: the prediction agrees with the marks of a real run"""
    for path in sorted((shared / "clusters/recorded").glob("*.summary")):
        found = graphstat.find_clusters(graphstat.load(path.with_suffix(".pbtxt.gz")), detail=True)
        yield path.stem, found.detail.differences == ()


def fits(found, expected):
    """Whether a shape is at least as specific as another, and whether it disagrees with it."""
    if found is None or expected is None:
        return expected is None, False
    if len(found) != len(expected):
        return False, True
    stated = [(own, size) for own, size in zip(found, expected, strict=True) if size is not None]
    return all(own == size for own, size in stated), any(own not in (None, size) for own, size in stated)


def score_shapes(path, answers):
    """How many tensors match, and the names of those that contradict."""
    rows = {row.name: row for row in graphstat.list_shapes(graphstat.load(path)).tensors if row.function is None}
    matching, contradicting = 0, []
    for name, expected in answers.items():
        row = rows[name]
        is_specific, disagrees = fits(row.shape, expected["imported"])
        matching += is_specific and row.dtype == expected["dtype"]
        if disagrees or fits(row.shape, expected.get("traced"))[1] or row.dtype not in (None, expected["dtype"]):
            contradicting.append(name)
    return matching, contradicting


def shape_answers(shared):
    for path in sorted((shared / "shapes").glob("*.pbtxt.gz")):
        yield path, read_json(path.with_name(path.name.replace(".pbtxt", ".expected.json")))


def inferred_shapes(shared):
    """shapes: every tensor matches, and none contradicts"""
    models = dict(shape_answers(shared))
    corpus = {shared / "corpus" / name: facts for name, facts in read_json(shared / "corpus/expected.json.gz").items()}
    matched = tensors = 0
    for path, facts in (models | corpus).items():
        if answers := facts.get("tensors"):
            matching, contradicting = score_shapes(path, answers)
            matched, tensors = matched + matching, tensors + len(answers)
            is_exact = matching == len(answers) and not contradicting
            yield f"{path.name}: {matching} of {len(answers)}, against {contradicting[:3]}", is_exact
    print(f"{matched:,} of {tensors:,} tensors match")


def costs(shared):
    """shapes: parameters, and the FLOPs of convolutions and matrix products"""
    for path, expected in shape_answers(shared):
        if "flops_at_batch_1" in expected:
            cost = graphstat.count_cost(graphstat.load(path))
            flops = {row.group: row.flops for row in cost.costs}
            yield f"{path.name}: parameters", cost.variable_parameters == expected["variable_parameters"]
            yield f"{path.name}: FLOPs", flops.items() >= expected["flops_at_batch_1"].items()


def exported_models(shared):
    """The name, the folder and the recorded answers of each."""
    for path in sorted((shared / "models").glob("*.expected.json")):
        name, expected = path.name.removesuffix(".expected.json"), json.loads(path.read_text())
        yield name, shared / expected.get("folder", f"models/{name}"), expected


def real_runs(shared):
    """models: the predicted clusters are like those of real runs"""
    dumps = {folder: shared / f"models/{name}.run.pbtxt.gz" for name, folder, _ in exported_models(shared)}
    yield "overlap and counts", are_good([score(folder, dump) for folder, dump in dumps.items() if dump.exists()])


def model_parameters(shared):
    """models: the parameters that a run reads, and the trainable ones"""
    for name, folder, expected in exported_models(shared):
        summary = graphstat.summarize(graphstat.load(folder))
        found = {"parameters": summary.model.parameters, "trainable_parameters": summary.trainable_parameters}
        for key in sorted(found.keys() & expected.keys()):
            yield f"{name}: {key} {found[key]} for {expected[key]}", found[key] == expected[key]


def loop_costs(shared):
    """models: the FLOPs of matrix products, over all turns of their loops"""
    products = graphstat.Selection(ops=["MatMul", "BatchMatMul*", "Einsum"])
    cases = [("k3_lstm", {}, 55_716), ("module_decoder", {}, 20_992)]
    bigru = graphstat.load(shared / "models/k2_bigru")
    (tokens,) = graphstat.summarize(bigru).inputs
    cases += [("k2_bigru", {tokens.key: (1, count)}, 3_960 * count + 36) for count in (1, 50)]
    for name, inputs, expected in cases:
        cost = graphstat.count_cost(
            graphstat.load(shared / "models" / name), products, graphstat.ShapeOptions(inputs=inputs)
        )
        yield f"{name} {inputs}: {cost.flops} for {expected}", cost.flops == expected


def values_of(sizes, inputs):
    """Of the named sizes, from the inputs' shapes."""
    places = {size.name: size.dimensions[0].rpartition(":") for size in sizes if size.depends_on == "input"}
    return {name: inputs[key][int(axis)] for name, (key, _, axis) in places.items()}


def named_sizes(shared):
    """sizes: with no option, the formulas give the multiply-adds within 0.1%, and the outputs' shapes, of each run"""
    for path in sorted((shared / "sizes").glob("*.expected.json")):
        name = path.name.removesuffix(".expected.json")
        graph = graphstat.load(path.with_name(name))
        summary, cost = graphstat.summarize(graph), graphstat.count_cost(graph)
        for recorded in json.loads(path.read_text())["runs"]:
            values = values_of(cost.sizes, recorded["inputs"])
            flops, expected = 2 * eval(cost.multiply_adds_formula or "0", dict(values)), recorded["product_flops"]
            yield f"{name} at {values}: {flops} for {expected}", abs(flops - expected) <= 0.001 * expected
            shapes = {own.key: [eval(str(dim), dict(values)) for dim in own.dims or ()] for own in summary.outputs}
            yield f"{name} at {values}: {shapes}", shapes == recorded["outputs"]


def weight_statistics(shared):
    """models: every statistic of every variable, to float64's rounding"""
    for name, folder, expected in exported_models(shared):
        if "variables" in expected and (folder / "variables").exists():
            rows = {row.key: row for row in graphstat.read_weights(folder).weights}
            for key, wanted in expected["variables"].items():
                found = {field: getattr(rows[key], field) for field in wanted} | {"shape": list(rows[key].shape)}
                floats = {field for field, value in wanted.items() if isinstance(value, float)}
                are_close = all(math.isclose(found[own], wanted[own], rel_tol=1e-12, abs_tol=1e-15) for own in floats)
                yield f"{name} {key}", are_close and all(found[own] == wanted[own] for own in wanted.keys() - floats)


def peak_memory(shared):
    """models: the peak is within a factor of 1.5 of the allocator's, for 4 in 5 of those whose sizes are known"""
    ratios = []
    for name, folder, expected in exported_models(shared):
        if run := expected.get("runs", [None])[-1]:
            cost = graphstat.count_cost(folder, options=graphstat.ShapeOptions(inputs=run["inputs"]))
            ratio = (cost.peak_bytes or 0) / run["peak_bytes"]
            print(f"{name:16} {'at least ' * cost.peak_is_lower_bound}{ratio:.2f} times the allocator's peak")
            ratios += [] if cost.peak_is_lower_bound else [ratio]
    close = sum(1 / 1.5 <= ratio <= 1.5 for ratio in ratios)
    yield f"{close} of {len(ratios)}", ratios and close >= 0.8 * len(ratios)


def int8_verdicts(shared):
    """targets/int8: whether the full-integer converter refuses, and the ops that it leaves in float"""
    for name, expected in json.loads((shared / "targets/int8/expected.json").read_text()).items():
        found = foreseen_float_ops(graphstat.check(shared / name, target="tflite-int8"))
        yield f"{name}: {found}", found == expected.get("stays_float")


def mlir_files(shared):
    """mlir: the ops and functions that MLIR's parser finds, and 99% of its result types"""
    matched = total = 0
    for name, expected in read_json(shared / "mlir/expected.json.gz").items():
        graph = graphstat.load(shared / "mlir" / name, section="all")
        ops = {row.op: row.count for row in graphstat.count_ops(graph).ops}
        yield name, (ops, len(graphstat.list_functions(graph).functions)) == (expected["ops"], expected["functions"])
        types = Counter(row.type for row in graphstat.list_shapes(graph).tensors if row.op != "_Arg")
        wanted = Counter(expected.get("result_types", {}))
        matched, total = matched + (types & wanted).total(), total + wanted.total()
    print(f"{matched:,} of {total:,} result types match")
    yield "result types", matched >= 0.99 * total


def hlo_files(shared):
    """hlo: XLA's ops and entry shapes, and the multiply-adds of JAX's programs, from the text and from the proto"""
    for name, expected in read_json(shared / "hlo/expected.json.gz").items():
        text = shared / "hlo" / name
        for path in filter(Path.exists, (text, text.with_suffix(".hlo.pb"))):
            graph = graphstat.load(path)
            ops = {row.op: row.count for row in graphstat.count_ops(graph).ops}
            yield f"{path.name}: ops", (ops, len(graph.functions) + 1) == (expected["ops"], expected["computations"])
            yield f"{path.name}: shapes", has_entry(graph, expected["entry"])
            if "product_flops" in expected:
                devices = 8 if "sharded" in name and "after_optimizations" in name else 1
                found = 2 * devices * graphstat.count_cost(graph).multiply_adds
                yield f"{path.name}: {found} for {expected['product_flops']}", found == expected["product_flops"]


def dtype_of_hlo(name):
    letters = name.rstrip("0123456789")
    return {"pred": "bool", "s": "int", "u": "uint", "f": "float", "bf": "bfloat"}[letters] + name.removeprefix(letters)


def has_entry(graph, arrays):
    """XLA renames an instruction whose name another computation has too, so those are matched without their names."""
    rows = {row.name: row for row in graphstat.list_shapes(graph).tensors if row.function is None}
    found = {name.removesuffix(":0"): (row.dtype, row.shape) for name, row in rows.items()}
    expected = {name: (dtype_of_hlo(own["dtype"]), tuple(own["shape"])) for name, own in arrays.items()}
    renamed, spare = (
        Counter(own[name] for name in own.keys() - other) for own, other in ((expected, found), (found, expected))
    )
    return renamed <= spare and all(found[name] == expected[name] for name in found.keys() & expected)


def shardings(shared):
    """mlir/sharding: XLA's text and shard shapes"""
    expected = json.loads((shared / "mlir/sharding/expected.json").read_text())
    for case in expected["shardings"]:
        for found in map(read_sharding, (bytes.fromhex(case["hex"]), case["text"].encode())):
            parts = zip(found.elements, case["shape"], strict=True) if found.elements else [(found, case["shape"])]
            shards = [list(part.shard_shape(shape)) for part, shape in parts]
            yield (
                case["text"],
                (found.text, shards if found.elements else shards[0]) == (case["text"], case["shard_shape"]),
            )
    for name, texts in expected["graphs"].items():
        found = {row.sharding for row in graphstat.list_shapes(shared / "mlir/sharding" / name).tensors}
        yield name, found - {None} == set(texts.values())


def blockers(shared):
    """blockers: the clusters of a real run with and without each, the best first"""
    for path in sorted(shared.glob("blockers/*.pb")):
        expected = json.loads(path.with_suffix(".expected.json").read_text())
        found = graphstat.rank_blockers(path, graphstat.ClusterOptions(target="cpu"))
        without = {own.scope: own.clusters_without for own in found.blockers}
        is_ranked = list(without.values()) == sorted(without.values())
        yield path.name, is_ranked and {"clusters": found.clusters, "without": without} == expected


def micro(shared):
    """tflite: Micro's verdict for 95%, and its arena within 10% for 90%"""
    answers = {name: own["micro"] for name, own in read_json(shared / "tflite/expected.json.gz").items()}
    cases = [
        micro_scores.case_of(shared / "tflite" / name, own["loads"], own.get("arena_head"))
        for name, own in answers.items()
    ]
    print(micro_scores.score(cases))
    yield "scores", micro_scores.are_good(cases)


def tflite_answers(shared):
    for name, expected in read_json(shared / "tflite/expected.json.gz").items():
        if name == "public/no_signatures_no_tensor_names.tflite":
            # Its answers have the file's empty shape_signature. These are the shapes that the interpreter reports.
            for tensor in (*expected["inputs"], *expected["outputs"]):
                tensor["shape"] = [1, 2, 2, 1]
        yield name, graphstat.load(shared / "tflite" / name), expected


def as_recorded(terminal, tensor):
    """A tensor without a name gets one from graphstat."""
    shape = None if terminal.shape is None else list(terminal.shape)
    scales = {} if terminal.scale is None else {"scale": terminal.scale, "zero_point": terminal.zero_point}
    return {"name": tensor["name"] and terminal.name, "dtype": terminal.dtype, "shape": shape, **scales}


def tflite_files(shared):
    """tflite: LiteRT's ops, signatures, inputs and outputs with their scales, and multiply-adds"""
    products = {"CONV_2D", "DEPTHWISE_CONV_2D", "TRANSPOSE_CONV", "FULLY_CONNECTED", "BATCH_MATMUL"}  # no LSTM or SVDF
    for name, graph, expected in tflite_answers(shared):
        summary, rows = graphstat.summarize(graph), graphstat.count_cost(graph).costs
        found = {
            "ops": {row.op: row.count for row in graphstat.count_ops(graph).ops},
            "signatures": sorted(summary.signatures),
            "product_flops": 2 * sum(row.multiply_adds or 0 for row in rows if row.group in products),
        }
        for side in ("inputs", "outputs"):  # the answers are those of the first subgraph
            terminals = [own for own in getattr(summary, side) if own.signature == graph.signatures[0].key]
            found[side] = [as_recorded(*pair) for pair in zip(terminals, expected[side], strict=True)]
        expected["signatures"].sort()
        wrong = [key for key in found if expected.get(key) is not None and found[key] != expected[key]]
        yield f"{name}: {wrong}", not wrong


def tflite_runs(shared):
    """tflite: the interpreter's output shapes after resizing"""
    for name, graph, expected in tflite_answers(shared):
        for resized in expected.get("runs", ()):
            rows = graphstat.list_shapes(graph, options=graphstat.ShapeOptions(inputs=resized["inputs"])).tensors
            shapes = {row.name: row.shape for row in rows if row.function is None}
            found = [shapes[own["name"]] for own in expected["outputs"]]
            yield f"{name}: {found}", found == list(map(tuple, resized["outputs"]))


def converted_costs(shared):
    """sizes: a model and its .tflite have the same multiply-adds"""
    for path in sorted((shared / "sizes").glob("*.tflite")):
        for sized in json.loads(path.with_suffix(".expected.json").read_text())["runs"]:
            options = graphstat.ShapeOptions(inputs=sized["inputs"])
            found = [graphstat.count_cost(own, options=options).multiply_adds for own in (path.with_suffix(""), path)]
            yield f"{path.name} {sized['inputs']}: {found}", found[0] == found[1]


def run_quietly(*arguments):
    """The exit code. Any exception but the expected ones passes through."""
    with open(os.devnull, "w") as nowhere, redirect_stdout(nowhere), redirect_stderr(nowhere):
        return run([str(argument) for argument in arguments])


def every_command(shared):
    """corpus, mlir, tflite, hlo and models: every command runs on every readable file"""
    paths = [
        shared / folder / name
        for folder in ("corpus", "mlir", "tflite", "hlo")
        for name in read_json(shared / folder / "expected.json.gz")
    ]
    for path in [*paths, *(folder for _, folder, _ in exported_models(shared))]:
        name = path.relative_to(shared)
        if not (graph := try_load(path)):
            continue
        answering = [["summary"], ["ops", "--by", "scope"], ["shapes"], ["cost"], ["nodes"], ["functions"], ["scan"]]
        # These may say no, or refuse a broken graph.
        others = [["check"], ["clusters", "--detail"], ["draw"], ["draw", "--by", "cluster"]]
        others += [["weights"], ["check", "--for", "xla"], ["check", "--for", "tflite"], ["check", "--for", "onnx"]]
        others += [["shapes", "--view", "optimized"], ["extract", "-o", "-", "--strip"]]
        if len(graph.nodes) < 1000:  # a larger one adds time, and no new case
            others.append(["report", "-o", "-"])
        if graph.nodes:
            first, last = graph.nodes[0].name, graph.nodes[-1].name
            answering += [["show", last], ["nodes", "--upstream-of", last]]
            others += [["path", first, last], ["why", first, last]]
        same = ["diff", path, "--match", "structure"]
        try:
            codes = [run_quietly(command, path, *rest, "--json") for command, *rest in [*answering, same]]
            for command, *rest in others:
                run_quietly(command, path, *rest)
        except Exception as error:
            yield f"{name}: {error!r}", False
        else:
            yield f"{name}: {codes}", not any(codes)


def reachable_ops(shared):
    """bert1: defines 176 Einsum ops and can reach 16"""
    graph = graphstat.load(shared / "corpus/tensorflow-2.21/saved_model/bert1")
    for selection, count in (({}, 176), ({"signature": "serving_default"}, 16), ({"reachable": True}, 16)):
        yield str(selection), graphstat.count_ops(graph, graphstat.Selection(ops="Einsum", **selection)).nodes == count


CHECKS = [
    corpus_counts,
    corpus_text_paths,
    imagenet,
    recorded_clusters,
    golden_clusters,
    predicted_clusters,
    explained_marks,
    blockers,
    inferred_shapes,
    costs,
    real_runs,
    model_parameters,
    loop_costs,
    named_sizes,
    weight_statistics,
    peak_memory,
    int8_verdicts,
    mlir_files,
    hlo_files,
    shardings,
    micro,
    tflite_files,
    tflite_runs,
    converted_costs,
    every_command,
    reachable_ops,
]


def main(shared, *only):
    passed = True
    for check in CHECKS:
        if only and check.__name__ not in only:
            continue
        results = list(check(Path(shared)))
        failures = [name for name, is_right in results if not is_right]
        print(f"{len(results) - len(failures):4} of {len(results):<4} {check.__doc__}", flush=True)
        for name in failures:
            print(f"     FAILED {name}")
        passed &= bool(results) and not failures
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
