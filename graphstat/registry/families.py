"""Groups of ops that more than one analysis must recognise."""

CONSTANTS = frozenset({"Const", "HostConst"})
PLACEHOLDERS = frozenset({"Placeholder", "PlaceholderV2"})
ARGUMENTS = frozenset({"_Arg", "_DeviceArg"})
RETURNS = frozenset({"_Retval", "_DeviceRetval"})
REF_VARIABLES = frozenset({"Variable", "VariableV2"})
VARIABLES = REF_VARIABLES | {"VarHandleOp"}

SWITCHES = frozenset({"Switch", "RefSwitch", "_SwitchN"})
MERGES = frozenset({"Merge", "RefMerge", "_XlaMerge"})
ENTERS = frozenset({"Enter", "RefEnter"})
EXITS = frozenset({"Exit", "RefExit"})
NEXT_ITERATIONS = frozenset({"NextIteration", "RefNextIteration"})
V1_CONTROL_FLOW = SWITCHES | MERGES | ENTERS | EXITS | NEXT_ITERATIONS | {"LoopCond"}
IDENTITIES = frozenset({"Identity", "RefIdentity"})
SHAPE_READERS = frozenset({"Shape", "Rank", "Size"})

PARTITIONED_CALLS = frozenset({"PartitionedCall", "StatefulPartitionedCall"})
IFS = frozenset({"If", "StatelessIf", "_If"})
CASES = frozenset({"Case", "StatelessCase"})
WHILES = frozenset({"While", "StatelessWhile", "_While"})
XLA_LAUNCHES = frozenset({"XlaLaunch", "XlaLaunchV2", "_XlaLaunch"})
SAVER_FUNCTIONS = ("__inference__traced_save", "__inference__traced_restore")  # how their names start

DEQUEUES = frozenset(f"QueueDequeue{kind}{version}" for kind in ("", "Many", "UpTo") for version in ("", "V2"))
ITERATOR_READS = frozenset({"IteratorGetNext", "IteratorGetNextSync", "MultiDeviceIteratorGetNextFromShard"})
