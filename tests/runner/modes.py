"""The modes in which tests run. Each makes one tier, or one rare event, common."""

_EAGER = ("-Xbatch", "-XX:CompileThresholdScaling=0.02")

DEFAULT = "default"
WARM = "warm"  # each program runs twice, the second time from the cache that the first has filled
MODES: dict[str, tuple[str, ...]] = {
    DEFAULT: (),
    "int": ("-Xint",),
    "baseline": ("-XX:TieredStopAtLevel=1",),
    "comp": ("-Xcomp",),
    "eager": _EAGER,
    "wide": ("-XX:-UseCompressedOops",),
    "verify-heap": ("-XX:+VerifyHeap", "-Xmn4m"),
    "stress-collect": ("-XX:StressCollect=997",),
    "stress-deopt": (*_EAGER, "-XX:StressDeoptimize=97"),
    "verify-ir": (*_EAGER, "-XX:+VerifyIR", "-XX:-UseCompressedOops"),
    WARM: (*_EAGER, "-XX:+WarmCache"),
}
