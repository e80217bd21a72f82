"""What an analysis chose, assumed or left out. It is a code with its values, and is worded only for a reader."""

from typing import NamedTuple, TypeAlias

from graphstat.errors import shorten

_Wording: TypeAlias = str | tuple[str, str]
"""A sentence, and advice that needs a command line. The numbers in braces stand for the values."""

# Nearly every answer has some of these.
_ROUTINE: dict[str, _Wording] = {
    "signature": "This is what signature {0} needs.",
    "signatures": "This is what the signatures {0} need.",
    "fetched": "This is what {0} needs.",
    "likely-outputs": ("This is what the likely outputs need: {0}.", "Name others with --fetch."),
    "function-needs": "This is what the function {0} needs.",
    "optimized": "This is the graph as TensorFlow's optimizer leaves it.",
    "body": "This is {0}.",
    "one-call": "Signature {0} is one call, so this is its function, {1}.",
    "signature-nodes": "These are the {0:,} of {1:,} nodes that signature {2} needs.",
    "wrapper": "That only calls {0}, which is drawn.",
    "assumed-batch": ("Assumed a batch size of {0}.", "Set another with --batch."),
    "assumed-sizes": ("Assumed {0}.", "Set others with --size, as in --size {1}=256."),
    "each-call": "A function counts once for each call.",
    "dearer-branch": "Assumed the dearer branch of each conditional.",
    "no-marks": "The file has no cluster marks.",
    "predicted": "Predicted for TensorFlow 2.22 on a {0}.",
    "added-nodes": "The passes add nodes, such as cloned constants: these are {0:,}, and the {1} has {2:,}.",
    "marks-agree": "The reasons come from a prediction that agrees with the file's marks.",
    "checked-against": "Checked against {0}.",
    "no-saver": "The saver's nodes are left out: {0:,}.",
    "paired-functions": "Functions paired although their names end in different numbers: {0:,}.",
    "producer": "The producer went from {0} to {1}, which doesn't count as a difference.",
}
_INFO: dict[str, _Wording] = {
    "sizes-dont-cure": "Checked again with {0}: fixed sizes don't cure {1}.",
    "untried-blockers": "{0} of the {1} blockers weren't tried alone, as a graph of this size gets {2} predictions.",
    "one-device": "The module is partitioned, so the figures are those of one device.",
    "tags": ("Of {0} MetaGraphs, this is the one tagged {1}.", "Pick with --tags {2}."),
    "no-tags": "The file has no MetaGraphs, so the tags are ignored.",
    "last-graph": "The file has {0} graphs; this is the last, and of a trace's the largest.",
    "last-section": ("Of {0:,} IR dumps, this is the last: {1}.", "Pick with --section N or all."),
    "all-sections": ("The file has {0:,} sections, and this is all of them.", "Pick one with --section N."),
    "no-sections": "Only MLIR and folders of XLA's dumps have sections, so the section is ignored.",
    "module": "This is {0}, {1}.",
    "all-stages": ("This is {0}, in all of its stages: {1:,}.", "Pick one with --section N."),
    "pass-dumps": ("Dumps of its passes: {0:,}.", "graphstat ops --by section shows what each changed."),
    "other-modules": ("It is the largest of {0:,} modules. Others: {1}.", "graphstat scan lists their files."),
    "compiled-again": ("Compiled more than once: {0}.", "Add --detail for the inputs that changed."),
    "new-shapes": "Compiled again for a new shape or dtype: {0}. Pad the inputs that changed to a few fixed sizes.",
    "same-shapes": "Compiled again for the same shapes: {0}. Look for a value that XLA needs as a constant, such as a "
    "size or a static argument, or for a function that is made anew for each call.",
    "no-compilations": (
        "The folder has none of XLA's dumps.",
        "For each compilation, run with XLA_FLAGS=--xla_dump_to={0}",
    ),
    "empty-main": "The main graph has no nodes.",
    "dump": "Of {0}, this is {1}, which has the most {2}.",
    "other-dumps": "Others with clustered nodes: {0}.",
    "not-graphs": "Files that hold no graph and aren't named like one were skipped: {0:,}.",
    "checkpoint": "This is the checkpoint {0}{1}.",
    "guessed-roles": "A checkpoint doesn't say what is trained, so roles are guessed from names and its optimizers.",
    "no-signature": "The file has no signature.",
    "other-functions": ("It has other functions, such as {0}.", "--function picks one."),
    "small-model": ("This is the whole file, and the model needs only {0:,} of its {1:,} nodes.", "Try --view model."),
    "calls-multiply": "Its calls multiply, so a function that is called from several places isn't inlined.",
    "behind-calls": ("Most ops are behind calls, and a call is one node here.", "Try --function {0}"),
    "whole-file": "This is for the whole .tflite at its stored shapes, whatever is selected or given.",
    "no-match": "No node matches.",
    "rewritten": "{0}",
    "returned": "The function returns {0}.",
    "reverse-path": "There is a path the other way.",
    "overridden-shape": "{0} is {1} in the file, and is taken as {2}.",
    "one-scope": ("All the FLOPs are in {0}.", "Try --depth {1}."),
    "freezing": "A converter freezes the model first, which leaves no {0}: each variable becomes a Const, a read an "
    "Identity, and a ResourceGather a GatherV2.",
    "recorded-options": ("These are the file's marks.", "The target, stage and size apply with --predict."),
    "try-predict": ("The file has no cluster marks.", "Try --predict."),
    "marks-elsewhere": ("The cluster marks are in a function.", "Try --function {0}."),
    "not-predictable": "The file has no cluster marks. They can't be predicted for {0}.",
    "not-fused-yet": "The module has no fusions yet, as XLA hasn't finished optimizing it. They are in {0}",
    "no-fusions": "The module has no fusions. If it isn't optimized yet, they are in its after_optimizations dump.",
    "nothing-fused": "XLA fused nothing here.",
    "foreign-marks": "These aren't auto-clustering's own marks, so they can't be compared with a prediction.",
    "must-compile": "{0} is marked _XlaMustCompile, so XLA compiles all of this or none.",
    "function-cluster": "A cluster that is named after a function, as {0} is, has jit_compile=True.",
    "thinned": ("{0:,} of {1:,} arrows are left out to keep it readable.", "Add --all for them."),
    "plain-rows": ("The page's boxes are in plain rows, as a proper layout needs pygraphviz.", "{0}"),
    "cut-edges": "Edges that were cut are Placeholders now: {0:,}.",
    "stripped": "Constants and attrs whose values were dropped, and are zeros or empty now: {0:,}.",
    "rows-left-out": "Rows left out: {0:,}.",
    "cut-to-fit": "Add --all for {0}.",
    "both-as-written": "One of the files is taken as written, so the totals of both are those of the file view.",
    "sizes-taken": "It is measured at {0}, as the other model is.",
    "across-conversion": "{0} and {1} have different ops, so only their inputs, outputs and totals are compared.",
    "one-signature": ("The totals are of one signature.", "--signature picks another."),
    "no-totals": ("The totals are left out, as the model has over {0:,} nodes.", "Add --totals for them."),
    "only-names": "Only names differ: with --match structure there is no change.",
    "maybe-renamed": ("Some of the added and removed nodes may only have been renamed.", "Try --match structure."),
    "other-keys": "The keys of a signature's inputs or outputs differ, so code that calls it may have to change.",
    "paired-in-order": "Some nodes share a name, and are paired in their order.",
}
# The answer lacks a part, or the model has a fault.
_WARNINGS: dict[str, _Wording] = {
    "fault": "{0}",
    "damaged-record": "The record at byte {0:,} is unfinished or damaged; read those before it.",
    "newer-schema": "Skipped what TensorFlow 2.22's schema lacks: {0}.",
    "unknown-values": "The values of some constants are unknown, as {0}.",
    "unread-constants": "The values of these constants are in another file, compressed or too few: {0}.",
    "unusable-scales": "Taken as plain integers, as their scales are custom or don't fit them: {0}.",
    "newer-builtins": "Ops that are newer than LiteRT 2.4, and so unknown: {0}.",
    "newer-hlo": "These opcodes and attrs are newer than graphstat, and load without their meaning: {0}.",
    "unknown-types": "The result types of these ops' custom forms are unknown: {0}.",
    "foreign-checkpoint": "The checkpoint has none of the graph's variables. Is it another model's?",
    "no-view": "{0} This is the file as written.",
    "repeated-names": "Duplicate names: {0:,} nodes repeat the name of an earlier one.",
    "missing-inputs": "Missing inputs: {0:,} name no node, such as {1}.",
    "unknown-ops": "Ops that TensorFlow 2.22 lacks: {0}.",
    "unknown-listed": "Listed, but neither in the graph nor in {1}: {0}.",
    "cycle": "A cycle runs through {0}, so the depth is a guess.",
    "no-input": ("Some inputs name no node, so shapes after them are unknown.", "graphstat check lists them."),
    "calls-too-deep": "Calls that are recursive, or nested over {0} deep, aren't followed.",
    "calls-too-many": "Calls multiply so much that some are followed without their arguments' shapes.",
    "left-out": "{0} are left out of the total: {1:,}.",
    "unknown-turns": "Assumed one turn of the loop {0}, whose turns are unknown.",
    "open-turns": ("Assumed one turn of the loop {0}, whose turns are unknown.", "Give them with --size {1}=N."),
    "unranked-input": (
        "What follows from an input of unknown rank is unknown too: {0}.",
        "Give each its real shape, in numbers or names: --input {1}=batch,64 is a matrix, and --input {1}= a scalar.",
    ),
    "contradiction": "The model can't run with these shapes. At {0}: {1}",
    "long-formula": "The formula for {0} is left unknown, as it would have over {1} terms or be too long.",
    "overrun-table": "The model can't run at this size: {0} looks up {1:,} positions in a table of {2:,}.",
    "partial-fit": "Some sizes are unknown, so the largest {0} that fits may be smaller.",
    "no-arena": "The arena of TensorFlow Lite Micro is unknown, as {0}.",
    "partial-peak": "Some sizes are unknown, so the peak memory is a lower bound.",
    "as-written": (
        "This is for the graph as written, which TensorFlow's optimizer normally rewrites first.",
        "For the exact input, run the model with TF_DUMP_GRAPH_PREFIX=dumps TF_XLA_FLAGS="
        '"--tf_xla_auto_jit=2 --tf_xla_clustering_debug{0}" and use dumps/before_mark_for_compilation*.pbtxt.',
    ),
    "no-clusters": ("The clusters are left out, as the model's calls multiply.", "graphstat clusters has them."),
    "no-cluster-body": "The file lacks the body of {0}, so its size is unknown and it counts as one node.",
    "unexplained-marks": "The marks can't be explained. {0}",
    "marks-differ": "The prediction disagrees with the marks on {0:,} of {1:,} nodes, such as {2}, so its reasons may "
    "not be TensorFlow's.",
    "predicted-elsewhere": "The prediction has {0} elsewhere: {1}.",
    "fails-to-compile": "{0}. So the model fails when it runs.",
    "cannot-compile": ("{0} has jit_compile=True and can't compile.", "See graphstat check."),
    "partly-checked": "Of {0}, the edges, the callees and the shardings are checked. Each op's types, shapes and attrs "
    "are not.",
    "other-signatures": ("The tool converts one signature.", "Check {0} with --signature."),
    "zeros": "The file lacks the values of {0}, which are zeros here. If one is a shape or an axis, TensorFlow may "
    "refuse the result.",
    "other-batch": ("The batch size went from {0} to {1}.", "Give both the same with --input."),
    "other-size": ("Axis {0} of {1} went from {2} to {3}.", "Give both the same with --input."),
    "grows-faster": "The new model's {0} grow as {1}**{2}, and the old one's as {1}**{3}. So it costs more at a large "
    "{1}, whatever the totals say.",
    "other-clusters": ("The old clusters are {0} and the new ones {1}.", "Add --predict."),
    "weight-fault": "In the {0} model, {1}: {2}",
}
WORDINGS = {"routine": _ROUTINE, "info": _INFO, "warning": _WARNINGS}
_LONGEST_VALUE = 400


class Diagnostic(NamedTuple):
    code: str
    values: tuple[object, ...]
    file: str | None = None
    """Where an answer is about several."""

    @property
    def severity(self) -> str:
        return next(severity for severity, wordings in WORDINGS.items() if self.code in wordings)

    def in_words(self, *, with_advice: bool = True) -> str:
        wording = WORDINGS[self.severity][self.code]
        template = wording if isinstance(wording, str) else " ".join(wording[: 1 + with_advice])
        values = (", ".join(value) if isinstance(value, tuple) else value for value in self.values)
        text = template.format(*(shorten(own, _LONGEST_VALUE) if isinstance(own, str) else own for own in values))
        return f"{self.file}: {text}" if self.file else text


def diagnostic(code: str, *values: object) -> Diagnostic:
    """A list is one of names."""
    return Diagnostic(code, tuple(tuple(value) if isinstance(value, list) else value for value in values))


class Diagnosed:
    """An answer, or a graph."""

    __slots__ = ()
    diagnostics: tuple[Diagnostic, ...]

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(own.in_words() for own in self.diagnostics)
