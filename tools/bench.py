"""Times whole processes side by side, and prints ratios of medians against their targets.

Usage: bench.py FOLDER [GROUP...], where the folder has the test data. RUNS sets the number of runs.
"""

import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parent.parent
RUNS = int(os.environ.get("RUNS", 5))
GRAPHSTAT = str(Path(sys.executable).with_name("graphstat"))
PROTOC = [
    sys.executable,
    "-m",
    "grpc_tools.protoc",
    f"-I{ROOT / 'protos'}",
    "--encode=graphstat.GraphDef",
    "graph.proto",
]
STOCK = """
import collections, sys
from google.protobuf import text_format
from graphstat.formats.tensorflow.schema import message_class
graph = text_format.Parse(open(sys.argv[1]).read(), message_class("GraphDef")())
print(collections.Counter(node.op for node in graph.node))
"""
JAXLIB = """
import gzip, sys
from jaxlib import xla_client
xla_client.hlo.hlo_module_from_text(gzip.open(sys.argv[1], "rt").read())
"""
TRIVIAL = "import typer\ndef main(name: str): print(name)\ntyper.run(main)"


class Job(NamedTuple):
    arguments: list
    stdin: Path | str = os.devnull


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    is_refused: bool


def graphstat(*arguments):
    return Job([GRAPHSTAT, *arguments])


def stock(path):
    return Job([sys.executable, "-c", STOCK, path])


def run_once(job, *, may_refuse=False):
    with open(job.stdin, "rb") as stdin:
        started = time.perf_counter()
        process = subprocess.Popen(job.arguments, stdin=stdin, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in ((0, 1, 2) if may_refuse else (0, 1)):
        sys.exit(f"{job.arguments} ended with {process.returncode}")
    return Cost(seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6, process.returncode == 2)


def measure(runs=RUNS, **jobs):
    """The jobs take turns, so that a slow spell of the machine falls on all of them."""
    rounds = [{name: run_once(job) for name, job in jobs.items()} for _ in range(runs)]
    return {name: Cost(*map(statistics.median, zip(*(costs[name] for costs in rounds), strict=True))) for name in jobs}


def row(what, value, detail="", *, least=None, most=None):
    target, is_met = (f">= {least}", value >= least) if least else (f"<= {most}", value <= most)
    print(f"{what:58} {value:8.2f}  {target:8} {'ok' if is_met else 'MISSED':7}{detail}", flush=True)


def ratio(what, first, second, **target):
    row(what, first.seconds / second.seconds, f"{first.seconds:.2f} s / {second.seconds:.2f} s", **target)


class Inputs:
    """Another process makes each file, since a child's peak memory starts from its parent's."""

    def __init__(self, shared, scratch):
        self.shared, self.scratch = shared, scratch

    def make(self, kind, name, *arguments):
        maker = ROOT / "tools/bench_inputs.py"
        subprocess.run([sys.executable, maker, kind, self.scratch / name, *arguments], check=True)
        return self.scratch / name

    @cached_property
    def transformer(self):
        return self.make("unzipped", "transformer.pbtxt", self.shared / "bench/v1_big_transformer.pbtxt.gz")

    @cached_property
    def gnmt(self):
        source = self.shared / "corpus/tensorflow-2.0/jit/opens2s_gnmt_mixed_precision.pbtxt.gz"
        return self.make("unzipped", "gnmt.pbtxt", source)


def transformer(inputs):
    path = inputs.transformer
    costs = measure(
        stock=stock(path),
        protoc=Job(PROTOC, path),
        ops=graphstat("ops", path, "--json"),
        lines=graphstat("ops", inputs.make("node_per_line", "lines.pbtxt", path), "--json"),
        summary=graphstat("summary", path, "--json"),
        clusters=graphstat("clusters", path),
        shapes=graphstat("shapes", path, "--json"),
        report=graphstat("report", path, "-o", inputs.scratch / "report.html"),
    )
    ratio("transformer: stock / ops", costs["stock"], costs["ops"], least=12)
    ratio("transformer: protoc / ops", costs["protoc"], costs["ops"], least=3)
    ratio("transformer: ops, a node on each line / as printed", costs["lines"], costs["ops"], most=2)
    row("transformer: ops, MB", costs["ops"].megabytes, most=250)
    for command, most in (("summary", 2.5), ("shapes", 2.5), ("clusters", 3), ("report", 5)):
        ratio(f"transformer: {command} / ops", costs[command], costs["ops"], most=most)
    row("transformer: clusters, MB", costs["clusters"].megabytes, most=1000)
    row("transformer: shapes, MB", costs["shapes"].megabytes, most=600)


def networkx(inputs):
    """A hand-written walk stays only while networkx would make a whole command over a fifth slower."""
    for walk, command in (("order", ["shapes", "--json"]), ("search", ["clusters"])):
        arguments = [*command, inputs.transformer]
        other = Job([sys.executable, ROOT / "tools/with_networkx.py", walk, *arguments])
        costs = measure(own=graphstat(*arguments), other=other)
        ratio(f"transformer: {command[0]}, {walk} by networkx / our own", costs["other"], costs["own"], least=1.2)


def exported(inputs):
    """The other way to learn a model's clusters is to run it."""
    python = ROOT / ".venv-tf/bin/python"
    for model in (inputs.shared / "models/k3_mobilenet", ROOT / "build/models/DenseNet121"):
        if not (python.exists() and model.exists()):
            print(f"{model.name}: skipped, as it needs what `make compare-runs` sets up")
            continue
        real_run = Job([python, inputs.shared / "oracle/as_run.py", model, inputs.scratch / "run.pbtxt.gz"])
        costs = measure(run=real_run, clusters=graphstat("clusters", model, "--target", "cpu"))
        ratio(f"{model.name}: clusters / a run in TensorFlow", costs["clusters"], costs["run"], most=0.33)


def mlir(inputs):
    """A rate is of the time beyond that for a small sample."""
    one = inputs.make("unzipped", "one.mlir", inputs.shared / "mlir/made/large_executor_train.mlir.gz")
    ten = inputs.make("ten_sections", "ten.mlir", one)
    files = {"one": one, "ten": ten, "text": inputs.transformer, "small": ROOT / "samples/convnet_tf.mlir"}
    costs = measure(**{name: graphstat("ops", path, "--json") for name, path in files.items()})
    rate, text_rate = (
        files[name].stat().st_size / (costs[name].seconds - costs["small"].seconds) for name in ("ten", "text")
    )
    detail = f"{rate / 1e6:.1f} MB/s / {text_rate / 1e6:.1f} MB/s"
    row("ops: bytes per second of MLIR / of the transformer", rate / text_rate, detail, least=0.25)
    ratio("ten times the MLIR: ops, growth in time", costs["ten"], costs["one"], most=12)


def hlo(inputs):
    python, mixtral = ROOT / ".venv-jax/bin/python", inputs.shared / "hlo/public/hlo_mixtral_8x7b_bf16_1x8.hlo.gz"
    costs = measure(jaxlib=Job([python, "-c", JAXLIB, mixtral]), ops=graphstat("ops", mixtral, "--json"))
    ratio("Mixtral: ops / jaxlib's parser", costs["ops"], costs["jaxlib"], most=2)
    one, ten = (inputs.make("called_modules", f"mixtral_{copies}", mixtral) for copies in (1, 10))
    for command, *rest in (["ops", "--json"], ["cost", "--json"], ["report", "-o", inputs.scratch / "report.html"]):
        costs = measure(
            RUNS if command == "ops" else 1, one=graphstat(command, one, *rest), ten=graphstat(command, ten, *rest)
        )
        ratio(f"ten times Mixtral: {command}, growth in time", costs["ten"], costs["one"], most=12)


def gnmt(inputs):
    path = inputs.gnmt
    costs = measure(
        stock=stock(path),
        protoc=Job(PROTOC, path),
        ops=graphstat("ops", path, "--json"),
        clusters=graphstat("clusters", path),
    )
    ratio("GNMT: stock / ops", costs["stock"], costs["ops"], least=30)
    ratio("GNMT: protoc / ops", costs["protoc"], costs["ops"], least=1)
    row("GNMT: ops, MB", costs["ops"].megabytes, most=150)
    ratio("GNMT: stock / clusters", costs["stock"], costs["clusters"], least=5)


def frozen(inputs):
    path = inputs.make("frozen", "frozen.pbtxt")
    costs = measure(protoc=Job(PROTOC, path), ops=graphstat("ops", path, "--json"))
    ratio("260 MB of weights: protoc / ops", costs["protoc"], costs["ops"], least=3)
    row("260 MB of weights: ops, MB", costs["ops"].megabytes, most=200)
    path.unlink()


def weights(inputs):
    """The other way is TensorFlow's checkpoint reader, with numpy."""
    python = ROOT / ".venv-tf/bin/python"
    if not python.exists():
        print("weights: skipped, as it needs the environment that `make generate` sets up")
        return
    script, prefix = ROOT / "tools/bench_checkpoint.py", inputs.scratch / "checkpoint/model"
    subprocess.run([python, script, "write", prefix, "500"], check=True, stderr=subprocess.DEVNULL)
    costs = measure(reader=Job([python, script, "read", prefix]), weights=graphstat("weights", prefix, "--json"))
    ratio("500 MB checkpoint: weights / TensorFlow and numpy", costs["weights"], costs["reader"], most=1)
    detail = f"{costs['weights'].megabytes:.0f} MB / {costs['reader'].megabytes:.0f} MB"
    row(
        "500 MB checkpoint: the same for memory", costs["weights"].megabytes / costs["reader"].megabytes, detail, most=1
    )
    subprocess.run([python, script, "write", prefix, "2000"], check=True, stderr=subprocess.DEVNULL)
    row("2 GB checkpoint: weights, MB", run_once(graphstat("weights", prefix, "--json")).megabytes, most=300)
    shutil.rmtree(prefix.parent)


def tflite(inputs):
    """Each large file has 1 GB of weights. One has half a million scales, and the other 59 million."""
    for dtype, size in (("int8", 2048), ("int4", 2720)):
        few, many = (inputs.make("tflite", f"{dtype}_{own}") for own in (32, size))
        costs = measure(few=graphstat("summary", few), many=graphstat("summary", many))
        ratio(f"1 GB of {dtype}: summary / that of a small .tflite", costs["many"], costs["few"], most=2)
        row(f"1 GB of {dtype}: summary, MB", costs["many"].megabytes, most=150)
        for command in ("shapes", "cost", "weights"):
            cost = run_once(graphstat(command, many))
            row(f"1 GB of {dtype}: {command}, MB", cost.megabytes, f"{cost.seconds:.1f} s", most=150)
        many.unlink()


def small(inputs):
    trivial = Job([sys.executable, "-c", TRIVIAL, "name"])
    costs = measure(4 * RUNS, trivial=trivial, ops=graphstat("ops", ROOT / "samples/convnet.pbtxt", "--json"))
    ratio("small sample: ops / trivial typer command", costs["ops"], costs["trivial"], most=1.5)


def growth(inputs):
    path = inputs.make("tenfold", "tenfold.pbtxt", inputs.transformer)
    for command in ("ops", "summary"):
        costs = measure(3, one=graphstat(command, inputs.transformer, "--json"), ten=graphstat(command, path, "--json"))
        ratio(f"ten times the transformer: {command}, growth in time", costs["ten"], costs["one"], most=12)
        row(
            f"ten times the transformer: {command}, growth in memory",
            costs["ten"].megabytes / costs["one"].megabytes,
            most=12,
        )
    path.unlink()


def questions(inputs):
    path = inputs.transformer
    changed = inputs.make("changed", "changed.pbtxt", path)
    source, middle = "embedding", "layer_71/dense_2/BiasAdd"
    costs = measure(
        ops=graphstat("ops", path, "--json"),
        nodes=graphstat("nodes", path, "--upstream-of", middle, "--json"),
        show=graphstat("show", path, middle, "--json"),
        path=graphstat("path", path, source, middle, "--json"),
        diff=graphstat("diff", path, changed, "--json"),
        check=graphstat("check", path, "--json"),
        cost=graphstat("cost", path, "--json"),
    )
    for command, most in (("nodes", 4), ("show", 4), ("path", 4), ("diff", 6), ("check", 8), ("cost", 4)):
        ratio(f"transformer: {command} / ops", costs[command], costs["ops"], most=most)


def scanning(inputs):
    dump = inputs.make("unzipped", "dump.pbtxt", inputs.shared / "clusters/recorded/detector_serve.pbtxt.gz")
    costs = measure(
        one=graphstat("summary", dump), all=graphstat("scan", inputs.make("copies", "dumps", dump), "--json")
    )
    ratio("scan of 800 small dumps / summary of one", costs["all"], costs["one"], most=10)


QUESTIONS = """
    summary; ops --by scope; nodes --upstream-of last; show last; path first last; functions; shapes; cost; clusters
    why last; check; check --for xla; diff FILE; diff FILE --match structure; scan; draw
    weights; report -o OUT.html; extract -o OUT.pb
"""


def shapes_of_graph(inputs):
    """For each command and each kind of graph: how time and memory grow from 3,000 nodes to 30,000."""
    kinds = ("chain", "fan", "switches", "functions")
    print(f"{'ten times the nodes: time, memory':36}", *(f"{kind:>16}" for kind in kinds))
    files = {kind: [inputs.make(kind, f"{kind}_{size}") for size in (3_000, 30_000)] for kind in kinds}
    for question in re.split(r"[;\n]", QUESTIONS.strip()):
        command, *rest = question.replace("OUT", str(inputs.scratch / "out")).split()
        cells = []
        for paths in files.values():
            jobs = [graphstat(command, path, *(path if word == "FILE" else word for word in rest)) for path in paths]
            few, many = (run_once(job, may_refuse=True) for job in jobs)
            growth = many.seconds / few.seconds, many.megabytes / few.megabytes
            mark = "MISSED" if max(growth) > 12 else "refused" if many.is_refused else ""
            cells.append(f"{mark} {growth[0]:4.1f} {growth[1]:3.1f}")
        print(f"{question.strip():36}", *(f"{cell:>16}" for cell in cells), flush=True)


# Each is timed in the page, from the event until the frame after it has been drawn.
ACTIONS = {
    "select a box": "click('.box[aria-expanded=false] .face')",
    "open it": "click('.box[aria-current] .handle')",
    "an arrow key": "key(document.querySelector('.box[aria-current]'), 'ArrowDown')",
    "the first search": "type('dense')",
    "another search": "type('layer_71/dense_2/BiasAdd')",
    "follow a link": "click('#tab-panel tbody a')",
    "the ops": "click('#tab-Ops')",
    "the commonest op": "click('#tab-panel tbody a')",
    "the clusters": "click('#tab-Clusters')",
    "a cluster": "click('#tab-panel tbody a')",
    "colour by cluster": "colouring.value = 'cluster'; colouring.onchange()",
}
TIMED = """async () => {
    const event = {bubbles: true, cancelable: true};
    const click = (own) => document.querySelector(own).dispatchEvent(new MouseEvent("click", event));
    const key = (target, key) => target.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
    const type = (text) => { search.value = text; search.oninput(); };
    const started = performance.now();
    %s;
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    return (performance.now() - started) / 1000;
}"""


def report(inputs):
    """The model, which is the default, and then all of the file's nodes."""
    if not (chromium := shutil.which("chromium")):
        print("transformer: report: skipped, as it needs the chromium command")
        return
    from playwright.sync_api import sync_playwright

    def visit(browser, page):
        tab = browser.new_page()
        started = time.perf_counter()
        tab.goto(page.as_uri())
        tab.evaluate(TIMED % "if (!document.body.dataset.ready) throw new Error('The page failed.')")
        seconds = {"open": time.perf_counter() - started}
        seconds |= {name: tab.evaluate(TIMED % action) for name, action in ACTIONS.items()}
        tab.close()
        return seconds

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        for view, options in (("model", []), ("file", ["--view", "file"])):
            page = inputs.scratch / f"{view}.html"
            made = run_once(graphstat("report", inputs.transformer, *options, "-o", page))
            row(f"transformer's {view}: page, MB", page.stat().st_size / 1e6, f"made in {made.seconds:.1f} s", most=15)
            visits = [visit(browser, page) for _ in range(RUNS)]
            seconds = {name: statistics.median(own[name] for own in visits) for name in visits[0]}
            row(f"transformer's {view}: page, seconds to open", seconds.pop("open"), most=2)
            slowest = max(seconds, key=seconds.get)
            row(f"transformer's {view}: page, slowest answer in seconds", seconds[slowest], slowest, most=0.2)


GROUPS = [
    transformer,
    networkx,
    exported,
    mlir,
    hlo,
    gnmt,
    questions,
    scanning,
    shapes_of_graph,
    frozen,
    weights,
    tflite,
    small,
    growth,
    report,
]


def main(shared, *only):
    scratch = Path(tempfile.mkdtemp())
    try:
        inputs = Inputs(Path(shared), scratch)
        for group in GROUPS:
            if not only or group.__name__ in only:
                group(inputs)
    finally:
        shutil.rmtree(scratch)


if __name__ == "__main__":
    main(*sys.argv[1:])
