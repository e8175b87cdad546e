"""The modes in which tests run. Each makes one tier, or one rare event, common."""

_EAGER = ("-Xbatch", "-XX:CompileThresholdScaling=0.02")

_VERIFIED = ("-XX:+VerifyHeap", "-Xmn4m")
_CROWDED = ("-XX:ParallelGCThreads=5", "-XX:-UseDynamicNumberOfGCThreads", "-XX:StressCollectorDelay=300")

# Unless such a mode is asked for, only the programs of the sample run in it.
COLLECTORS = {
    "serial": ("-XX:+UseSerialGC", *_VERIFIED),
    "parallel": ("-XX:+UseParallelGC", *_VERIFIED, *_CROWDED),
    "g1": ("-XX:+UseG1GC", *_VERIFIED, *_CROWDED, "-XX:ConcGCThreads=2", "-XX:InitiatingHeapOccupancyPercent=0"),
    "z": ("-XX:+UseZGC", *_VERIFIED, *_CROWDED, "-XX:ConcGCThreads=2"),
}
COLLECTOR_SAMPLE = (
    "ClassUnloading",
    "Continuations",
    "Generations",
    "LargeObjects",
    "MovingObjects",
    "References",
    "Soak",
)

DEFAULT = "default"
WARM = "warm"  # each program runs twice, the second time from the cache that the first has filled
_COLD = {  # these run without the cache, whose stored code would take the place of what they test
    "int": ("-Xint",),
    "baseline": ("-XX:TieredStopAtLevel=1",),
    "comp": ("-Xcomp",),
    "eager": _EAGER,
    "wide": ("-XX:-UseCompressedOops",),
    "verify-heap": _VERIFIED,
    "stress-collect": ("-XX:StressCollect=997",),
    "stress-deopt": (*_EAGER, "-XX:StressDeoptimize=97"),
    "verify-ir": (*_EAGER, "-XX:+VerifyIR", "-XX:-UseCompressedOops"),
    "debuggable": (*_EAGER, "-XX:+Debuggable"),
    **COLLECTORS,
}
MODES: dict[str, tuple[str, ...]] = {
    DEFAULT: (),
    **{mode: (*flags, "-XX:-WarmCache") for mode, flags in _COLD.items()},
    WARM: (*_EAGER, "-XX:+WarmCache"),
}
