// The -XX flags. Read one as `flags.UseCompressedOops`. All but the writable ones are fixed before any other
// thread starts.
// docs/flags.md is generated from the tables here.
#pragma once

#include "base/text.h"

typedef bool FLAG_BOOL;
typedef int64_t FLAG_INT;
typedef size_t FLAG_SIZE; // bytes
typedef double FLAG_DOUBLE;
typedef const char *FLAG_STRING; // null when not given

// X(type, name, default, ANY or RANGE(minimum, maximum), description)
// clang-format off
#define FLAGS(X) \
    X(SIZE, InitialHeapSize, 0, ANY, "The heap may reach this size before a full collection is worth its cost (`-Xms`). 0 lets the VM choose.") \
    X(SIZE, MinHeapSize, 0, ANY, "The heap does not shrink below this size (`-Xms`).") \
    X(SIZE, MaxHeapSize, 0, ANY, "The limit of the heap (`-Xmx`). 0 derives it from `MaxRAM`.") \
    X(SIZE, NewSize, 0, ANY, "The least size of the young generation (`-Xmn`). 0 lets the VM choose.") \
    X(SIZE, MaxNewSize, 0, ANY, "The greatest size of the young generation (`-Xmn`). 0 derives it from `NewRatio`.") \
    X(INT, NewRatio, 2, RANGE(0, INT32_MAX), "The young generation takes at most one part of the heap to this many of the old.") \
    X(INT, SurvivorRatio, 4, RANGE(1, INT32_MAX), "Eden is this many times as large as the space for survivors.") \
    X(INT, MaxTenuringThreshold, 15, RANGE(0, 16), "An object is promoted after at most this many young collections.") \
    X(INT, GCTimeRatio, 24, RANGE(0, UINT32_MAX), "The heap grows until the program runs this many times as long as the collector.") \
    X(INT, MaxGCPauseMillis, 50, RANGE(1, INT64_MAX), "The goal for a pause. Eden shrinks while young collections take longer, and G1 sizes its other work by it.") \
    X(INT, HeapIdleDelay, 10000, RANGE(0, INT32_MAX), "After this many milliseconds without a collection, free memory goes back to the system.") \
    X(SIZE, MaxRAM, 0, ANY, "The memory from which heap sizes derive. 0 takes the machine's, or its container's limit.") \
    X(DOUBLE, MaxRAMPercentage, 25, RANGE(0, 100), "The default limit of the heap, as a share of `MaxRAM`.") \
    X(DOUBLE, MinRAMPercentage, 50, RANGE(0, 100), "Replaces `MaxRAMPercentage` when `MaxRAM` is small.") \
    X(DOUBLE, InitialRAMPercentage, 0, RANGE(0, 100), "The default of `InitialHeapSize`, as a share of `MaxRAM`.") \
    X(INT, SoftRefLRUPolicyMSPerMB, 1000, ANY, "An unused soft reference is kept this many milliseconds for each free megabyte.") \
    X(BOOL, UseCompressedOops, true, ANY, "Store references in 32 bits. It needs a heap of at most 30 GB, or more with a larger alignment.") \
    X(INT, ObjectAlignmentInBytes, 8, RANGE(8, 256), "Objects start at multiples of this power of two. With 16, 32-bit references reach 62 GB.") \
    X(BOOL, CompactStrings, true, ANY, "Store a string in one byte for each character when it is all Latin-1.") \
    X(BOOL, UseTransparentHugePages, true, ANY, "Ask for huge pages once the heap is in real use.") \
    X(BOOL, UseSerialGC, false, ANY, "The generational collector with one worker. It is the default on a small machine.") \
    X(BOOL, UseParallelGC, false, ANY, "The generational collector with several workers.") \
    X(BOOL, UseG1GC, false, ANY, "The collector that marks while the program runs, and evacuates old regions a few at a time. It is the default with 2 processors and 2 GB.") \
    X(BOOL, UseZGC, false, ANY, "Selects the low-pause collector, which marks and moves objects while the program runs.") \
    X(SIZE, SoftMaxHeapSize, 0, ANY, "Under `UseZGC`, old collections start early enough to keep the heap near this size. 0 sets no such goal.") \
    X(BOOL, UseShenandoahGC, false, ANY, "Warns, and runs the default collector.") \
    X(BOOL, UseEpsilonGC, false, ANY, "Warns, and runs the default collector.") \
    X(INT, ParallelGCThreads, 0, RANGE(0, INT32_MAX), "The most threads that work in a pause, up to 64. 0 derives it from the processors.") \
    X(INT, ConcGCThreads, 0, RANGE(0, INT32_MAX), "The most threads that collect while the program runs. 0 takes a quarter of `ParallelGCThreads`.") \
    X(BOOL, UseDynamicNumberOfGCThreads, true, ANY, "A pause takes only as many threads as it has work for.") \
    X(BOOL, UseGCOverheadLimit, true, ANY, "The parallel collector throws `OutOfMemoryError` when it does little but collect.") \
    X(INT, GCTimeLimit, 98, RANGE(0, 100), "That is when full collections take more than this percentage of the time, five times in a row.") \
    X(INT, GCHeapFreeLimit, 2, RANGE(0, 100), "They must also leave less than this percentage of the heap free.") \
    X(INT, InitiatingHeapOccupancyPercent, 45, RANGE(0, 100), "If it is given, G1 starts marking at the latest when old objects take this much of `-Xmx`.") \
    X(INT, G1MixedGCLiveThresholdPercent, 85, RANGE(0, 100), "G1 evacuates an old region only if less than this much of it is live.") \
    X(INT, G1HeapWastePercent, 5, RANGE(0, 100), "G1 evacuates old regions only if that frees more than this much of the old generation.") \
    X(INT, G1MixedGCCountTarget, 8, RANGE(0, INT32_MAX), "If it is given, G1 spreads the old regions of one marking over at most this many pauses.") \
    X(INT, G1PeriodicGCInterval, 0, RANGE(0, INT32_MAX), "G1 starts a marking after this many milliseconds without a collection. 0 is off.") \
    X(BOOL, ExplicitGCInvokesConcurrent, false, ANY, "Under G1, `System.gc()` waits for a concurrent marking and does not compact.") \
    X(BOOL, DisableExplicitGC, false, ANY, "`System.gc()` does nothing.") \
    X(BOOL, PrintGC, false, ANY, "The same as `-Xlog:gc`.") \
    X(BOOL, PrintGCDetails, false, ANY, "The same as `-Xlog:gc*`.") \
    X(BOOL, VerifyHeap, false, ANY, "Check every root, object and card before and after each collection.") \
    X(INT, StressCollect, 0, RANGE(0, INT32_MAX), "Collect at every Nth allocation, lock of the VM or call from C into Java, and overwrite the memory that is freed. 0 is off.") \
    X(INT, StressCollectorDelay, 0, RANGE(0, 1000000), "Collector threads sleep for up to this many microseconds at each change of phase, at random by `StressSeed`. 0 is off.") \
    X(SIZE, MaxProcessMemory, 0, ANY, "The limit of the whole process's resident memory, and the default of `MaxHeapSize`. 0 leaves only the limit of the control group.") \
    X(BOOL, ExplainOutOfMemoryError, true, ANY, "Name the largest holders of memory on standard error when an `OutOfMemoryError` is not caught or ends the process.") \
    X(STRING, OnOutOfMemoryError, NULL, ANY, "Shell commands, separated by `;`, to run at the first `OutOfMemoryError`; `%p` is the process.") \
    X(STRING, OnError, NULL, ANY, "Shell commands, separated by `;`, to run after a crash report; `%p` is the process.") \
    X(BOOL, ExitOnOutOfMemoryError, false, ANY, "Exit with status 3 instead of throwing `OutOfMemoryError`.") \
    X(BOOL, CrashOnOutOfMemoryError, false, ANY, "Abort, with a crash report, instead of throwing `OutOfMemoryError`.") \
    X(BOOL, HeapDumpOnOutOfMemoryError, false, ANY, "Dump the heap at the first `OutOfMemoryError` of the heap or of metaspace. It can be set while the VM runs.") \
    X(STRING, HeapDumpPath, NULL, ANY, "The file or folder of that dump; `%p` is the process. The default is `java_pid%p.hprof`. It can be set while the VM runs.") \
    X(INT, HeapDumpGzipLevel, 0, RANGE(0, 9), "Compress that dump at this level. It can be set while the VM runs.") \
    X(BOOL, ClassUnloading, true, ANY, "Unload the classes of unreachable loaders, and unreachable hidden classes. `-Xnoclassgc` turns it off.") \
    X(SIZE, MetaspaceSize, 16 * MEGABYTE, ANY, "Collect when the classes that can be unloaded take this much, and again whenever that doubles.") \
    X(SIZE, MaxMetaspaceSize, SIZE_MAX, ANY, "The limit of class metadata. The boot loader may exceed it.") \
    X(SIZE, CompressedClassSpaceSize, 192 * MEGABYTE, RANGE(1 << 20, 3LL << 30), "The limit of the part of that which objects' headers point to. At most 512 MB is used.") \
    X(SIZE, MaxDirectMemorySize, 0, ANY, "The limit of direct buffers. The default is the limit of the heap.") \
    X(INT, AutoBoxCacheMax, 128, RANGE(0, INT32_MAX), "The greatest value that `Integer.valueOf` caches.") \
    X(BOOL, UseContainerSupport, true, ANY, "Respect the memory and processor limits of the control group.") \
    X(STRING, ContainerRoot, NULL, ANY, "For tests: a folder that stands for `/` when the files of the control group are read.") \
    X(INT, ActiveProcessorCount, -1, RANGE(INT32_MIN, INT32_MAX), "The number of processors to assume. -1 asks the system.") \
    X(INT, ThreadStackSize, 1024, RANGE(0, 1048576), "The stack of a Java thread in kilobytes (`-Xss`).") \
    X(INT, MaxJavaStackTraceDepth, 1024, RANGE(0, 1073741823), "The most frames in a stack trace. 0 keeps all.") \
    X(BOOL, ShowCodeDetailsInExceptionMessages, true, ANY, "Say what was null in a `NullPointerException`.") \
    X(BOOL, LinkStandardSites, true, ANY, "Link lambdas, string concatenation, record methods and type switches in the VM. Turn it off to run their bootstrap methods, or to use the properties that tune those.") \
    X(BOOL, ShowHiddenFrames, false, ANY, "Keep the frames of lambda forms and hidden classes in stack traces.") \
    X(BOOL, ReduceSignalUsage, false, ANY, "Leave the signals that end or dump the process alone (`-Xrs`).") \
    X(BOOL, BytecodeVerificationRemote, true, ANY, "Check the classes that are neither the JDK's nor the boot loader's (`-Xverify`).") \
    X(BOOL, BytecodeVerificationLocal, false, ANY, "Check the JDK's and the boot loader's classes too (`-Xverify:all`).") \
    X(BOOL, UseCompiler, true, ANY, "Compile warm methods. `-Xint` turns it off.") \
    X(BOOL, UseInterpreter, true, ANY, "Interpret a method before compiling it. `-Xcomp` turns it off.") \
    X(BOOL, BackgroundCompilation, true, ANY, "Go on running while the optimiser works. `-Xbatch` and `-Xcomp` turn it off.") \
    X(INT, TieredStopAtLevel, 4, RANGE(0, 4), "0 only interprets, 1 to 3 add baseline code, and 4 adds the optimiser.") \
    X(DOUBLE, CompileThresholdScaling, 1, ANY, "Multiplies the counts at which a method changes tier.") \
    X(SIZE, ReservedCodeCacheSize, 240 * MEGABYTE, RANGE(0, 2LL << 30), "The limit of generated code. It shares the low 2 GB with classes, so at most about 960 MB is used, and less with a large heap or class space.") \
    X(BOOL, UseCodeCacheFlushing, true, ANY, "A full code cache evicts cold code. Without this, compilation stops for good.") \
    X(INT, UseAVX, 3, RANGE(0, 3), "Generated code uses at most SSE4.2 (0), AVX (1), AVX2 (2) or AVX-512.") \
    X(BOOL, UseFMA, true, ANY, "Generated code uses fused multiply-add instructions, if the processor has them.") \
    X(INT, MaxVectorSize, 64, RANGE(0, INT32_MAX), "The most bytes in the vectors of loops, and in the Vector API's preferred species.") \
    X(BOOL, WarmCache, true, ANY, "Reuse what earlier runs have learned and compiled, and keep what this one does.") \
    X(STRING, WarmCacheDirectory, NULL, ANY, "The folder of the warm-start cache. The default is `$XDG_CACHE_HOME/bromo`, or else `~/.cache/bromo`.") \
    X(SIZE, WarmCacheLimit, GIGABYTE, ANY, "The limit of that folder. The least recently used applications go first.") \
    X(BOOL, WarmCacheReadOnly, false, ANY, "Use the warm-start cache without adding to it.") \
    X(BOOL, ClearWarmCache, false, ANY, "Empty the folder of the warm-start cache at start.") \
    X(BOOL, TrainBaseLayer, false, ANY, "Add what this run learns to the base layer in the JDK home. The build uses it.") \
    X(BOOL, OmitStackTraceInFastThrow, false, ANY, "Optimised code throws exceptions with no message or stack trace from checks that have failed before.") \
    X(BOOL, PrintCompilation, false, ANY, "Print a line for each compilation and invalidation.") \
    X(INT, StressDeoptimize, 0, RANGE(0, INT32_MAX), "Deoptimise at about one in N chances. 0 is off.") \
    X(INT, FailAllocation, 0, RANGE(0, INT64_MAX), "Make the Nth allocation of the VM fail, whether of memory, a mapping, a thread, metadata, code or an object. 0 is off.") \
    X(STRING, FailAllocationSites, NULL, ANY, "Make the first allocation at each site fail, unless this file lists the site, and add it to the file.") \
    X(STRING, FailAllocationAfter, NULL, ANY, "Those two wait until this class, named as in `java/lang/Object`, is initialised.") \
    X(BOOL, StressLargeMethods, false, ANY, "The optimiser treats every method as it does those with very many live values.") \
    X(INT, StressSeed, 0, RANGE(0, UINT32_MAX), "Seeds the random choices of the stress modes.") \
    X(BOOL, VerifyIR, DEBUG_BUILD, ANY, "Check the optimiser's graph after each pass.") \
    X(STRING, OptimizeOnly, NULL, ANY, "Optimise only the methods that match this pattern.") \
    X(INT, OptimizeLimit, -1, RANGE(-1, INT32_MAX), "Stop optimising after this many compilations. -1 is no limit.") \
    X(STRING, DisablePasses, NULL, ANY, "Skip these passes of the optimiser, separated by commas.") \
    X(STRING, PrintIR, NULL, ANY, "Print the graph, after each pass, of the methods that match this pattern.") \
    X(BOOL, CITime, false, ANY, "At exit, print the time that each pass of the optimiser took.") \
    X(STRING, StartFlightRecording, NULL, ANY, "Start a recording, with the options of `JFR.start` separated by commas. It may be repeated.") \
    X(STRING, FlightRecorderOptions, NULL, ANY, "The options of `JFR.configure`, separated by commas.") \
    X(BOOL, FlightRecorder, true, ANY, "Allow recordings.") \
    X(STRING, Observe, NULL, ANY, "At exit, write a page that shows the run's memory, steps and collections to this file; `%p` is the process.") \
    X(STRING, ObserveOnly, NULL, ANY, "Step only the methods that match this pattern. By default those of the main class's package are stepped.") \
    X(INT, ObserveSteps, 20000, RANGE(0, 1000000), "The most instructions that the page shows one by one. With 0 the program runs at full speed.") \
    X(INT, ObserveRepeats, 50, RANGE(1, 1000000), "The page shows each instruction at most this many times.") \
    X(STRING, ObserveSources, NULL, ANY, "More folders in which to look for the source of stepped classes, separated by colons.") \
    X(BOOL, DisableAttachMechanism, false, ANY, "Refuse `jcmd`, `jstack`, `jmap` and `jinfo`.") \
    X(BOOL, EnableDynamicAgentLoading, true, ANY, "Let tools load agents into the running VM. Unless it is given, each such load prints a warning.") \
    X(BOOL, Debuggable, false, ANY, "Generate code that can be stopped, stepped and inspected. An agent that debugs turns it on.") \
    X(BOOL, UsePerfData, true, ANY, "Keep counters for `jps` and `jstat` in `/tmp/hsperfdata_USER/PID`, once the VM has run for 0.1 s.") \
    X(BOOL, PerfDisableSharedMem, false, ANY, "The same as `-XX:-UsePerfData`.") \
    X(STRING, ErrorFile, NULL, ANY, "Write the report of a crash to this new file, not to standard error; `%p` is the process.") \
    X(BOOL, PerfMap, false, ANY, "Name generated code for `perf`, in `/tmp/perf-PID.map`.") \
    X(BOOL, GdbNames, false, ANY, "Name generated code for `gdb`.") \
    X(BOOL, PrintFlagsFinal, false, ANY, "Print every flag with its value at start.") \
    X(BOOL, PrintWarnings, true, ANY, "Print the VM's warnings.") \
    X(BOOL, IgnoreUnrecognizedVMOptions, false, ANY, "Skip unknown options instead of refusing to start.")

// X(type, name, value): tuning flags of HotSpot that scripts often pass. They are checked for form, and have no effect.
#define INERT_FLAGS(X) \
    X(BOOL, UnlockDiagnosticVMOptions, false) \
    X(BOOL, UnlockExperimentalVMOptions, false) \
    X(BOOL, TieredCompilation, true) \
    X(BOOL, UseCompactObjectHeaders, true) \
    X(BOOL, UseCompressedClassPointers, true) \
    X(BOOL, AlwaysPreTouch, false) \
    X(BOOL, UseLargePages, false) \
    X(BOOL, UseNUMA, false) \
    X(BOOL, UseTLAB, true) \
    X(BOOL, ResizeTLAB, true) \
    X(SIZE, TLABSize, 0) \
    X(BOOL, UseStringDeduplication, false) \
    X(BOOL, UseAdaptiveSizePolicy, true) \
    X(BOOL, ParallelRefProcEnabled, false) \
    X(BOOL, ZGenerational, true) \
    X(BOOL, ZUncommit, true) \
    X(INT, ZUncommitDelay, 300) \
    X(SIZE, G1HeapRegionSize, 0) \
    X(INT, G1ReservePercent, 10) \
    X(INT, G1NewSizePercent, 5) \
    X(INT, G1MaxNewSizePercent, 60) \
    X(INT, G1RSetUpdatingPauseTimePercent, 10) \
    X(INT, InitialTenuringThreshold, 7) \
    X(INT, TargetSurvivorRatio, 50) \
    X(INT, MinHeapFreeRatio, 40) \
    X(INT, MaxHeapFreeRatio, 70) \
    X(INT, AdaptiveSizePolicyWeight, 10) \
    X(SIZE, PretenureSizeThreshold, 0) \
    X(INT, MinMetaspaceFreeRatio, 40) \
    X(INT, MaxMetaspaceFreeRatio, 70) \
    X(INT, StringTableSize, 65536) \
    X(INT, CICompilerCount, 1) \
    X(INT, CompileThreshold, 10000) \
    X(STRING, CompileCommand, NULL) \
    X(STRING, CompileCommandFile, NULL) \
    X(INT, MaxInlineSize, 35) \
    X(INT, FreqInlineSize, 325) \
    X(INT, MaxInlineLevel, 15) \
    X(INT, InlineSmallCode, 2500) \
    X(SIZE, InitialCodeCacheSize, 0) \
    X(BOOL, SegmentedCodeCache, false) \
    X(BOOL, DoEscapeAnalysis, true) \
    X(BOOL, OptimizeStringConcat, false) \
    X(BOOL, UseSuperWord, false) \
    X(BOOL, UseCountedLoopSafepoints, true) \
    X(BOOL, DebugNonSafepoints, false) \
    X(BOOL, PreserveFramePointer, false) \
    X(BOOL, UseThreadPriorities, false) \
    X(INT, ThreadPriorityPolicy, 0) \
    X(INT, VMThreadStackSize, 1024) \
    X(INT, CompilerThreadStackSize, 1024) \
    X(BOOL, CreateCoredumpOnCrash, true) \
    X(STRING, NativeMemoryTracking, NULL) \
    X(STRING, SharedArchiveFile, NULL) \
    X(STRING, ArchiveClassesAtExit, NULL) \
    X(BOOL, AutoCreateSharedArchive, false) \
    X(STRING, AOTCache, NULL) \
    X(STRING, AOTMode, NULL) \
    X(BOOL, DisplayVMOutputToStderr, false) \
    X(BOOL, VerifyBeforeGC, false) \
    X(BOOL, VerifyAfterGC, false)
// clang-format on

typedef struct Flags {
#define X(type, name, initial, range, description) FLAG_##type name;
    FLAGS(X)
#undef X
#define X(type, name, value) FLAG_##type name;
    INERT_FLAGS(X)
#undef X
} Flags;
extern Flags flags;
void flags_reset(void); // to their defaults

// Whether an option set the flag: FLAG_IS_GIVEN(MaxHeapSize).
#define FLAG_IS_GIVEN(name) flag_is_given(&flags.name)
bool flag_is_given(const void *value);

typedef enum __attribute__((packed)) FlagType {
    FLAG_TYPE_BOOL,
    FLAG_TYPE_INT,
    FLAG_TYPE_SIZE,
    FLAG_TYPE_DOUBLE,
    FLAG_TYPE_STRING
} FlagType;

// A row of either table. It holds no pointer, so the rows need no relocation when the VM is loaded.
typedef struct Flag {
    char name[44];
    uint16_t offset; // in Flags
    FlagType type;
    bool has_effect;
    int64_t minimum;
    int64_t maximum;
} Flag;

const Flag *flag_at(size_t index);                              // null past the last
const Flag *flag_find(const char *name, size_t length);         // null if there is none
const Flag *flag_nearest(const char *name, size_t length);      // null if none is close
const Flag *flag_find_ignored(const char *name, size_t length); // a stand-in for one of other_flags.h, or null
const void *flag_value(const Flag *flag);
void flag_append_value(Text *text, const Flag *flag);

// Sets a flag as an option would. `text` is "true" or "false" for a boolean, and must outlive a string flag.
// An inert flag keeps its value, which is the one that describes this VM.
typedef enum FlagError { FLAG_ACCEPTED, FLAG_MALFORMED, FLAG_OUT_OF_RANGE } FlagError;
FlagError flag_set(const Flag *flag, const char *text);

bool flag_is_writable(const Flag *flag); // while the VM runs
// Sets a writable flag from a copy of the text. Null, or why it was refused.
const char *flag_write(const Flag *flag, const char *text);

// A decimal or 0x number, with an optional K, M, G or T in either case. False if it is malformed or too large.
bool parse_size(const char *text, uint64_t *size);

void flag_append_option(Text *text, const Flag *flag); // as it would be given: -XX:+Name or -XX:Name=value
void flags_append_changed(Text *text);                 // a line of the options that are not at their defaults
void flags_append_table(Text *text);
void flags_print(void); // -XX:+PrintFlagsFinal
