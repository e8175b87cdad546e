import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/** The foreign-function interface: downcalls, upcalls, arenas and segments. */
@SuppressWarnings("restricted")
public class Foreign {
    private static final int COUNT = 10_000;

    static { System.loadLibrary("calls"); }

    private static final Linker LINKER = Linker.nativeLinker();
    private static final MemoryLayout POINT =
        MemoryLayout.structLayout(JAVA_DOUBLE.withName("x"), JAVA_LONG.withName("y"));
    private static final VarHandle Y = POINT.varHandle(MemoryLayout.PathElement.groupElement("y"));
    private static final FunctionDescriptor STEPPING = FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_INT);
    private static final MethodHandle STEP = link("calls_step", STEPPING);
    private static final MethodHandle CRITICAL_STEP = link("calls_step", STEPPING, Linker.Option.critical(false));
    private static final MethodHandle MOVE = link("calls_move", FunctionDescriptor.of(POINT, POINT, JAVA_DOUBLE));
    private static final MethodHandle REPEAT =
        link("calls_repeat", FunctionDescriptor.of(JAVA_LONG, ADDRESS, JAVA_INT));
    private static final MethodHandle LENGTH =
        LINKER.downcallHandle(LINKER.defaultLookup().findOrThrow("strlen"), FunctionDescriptor.of(JAVA_LONG, ADDRESS));

    private static MethodHandle link(String name, FunctionDescriptor descriptor, Linker.Option... options) {
        return LINKER.downcallHandle(SymbolLookup.loaderLookup().findOrThrow(name), descriptor, options);
    }

    interface Work {
        long run() throws Throwable;
    }

    static Harness.Iteration checked(Work work) {
        return () -> {
            try {
                return work.run();
            } catch (Throwable e) {
                throw new AssertionError(e);
            }
        };
    }

    static long step(long sum, int value) { return (sum >> 1) + value; }

    static long downcalls() throws Throwable {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) sum = (long)STEP.invokeExact(sum, i);
        return sum;
    }

    static long criticalDowncalls() throws Throwable {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) sum = (long)CRITICAL_STEP.invokeExact(sum, i);
        return sum;
    }

    static long structs() throws Throwable {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment point = arena.allocate(POINT);
            SegmentAllocator reuse = SegmentAllocator.prefixAllocator(point);
            for (int i = 0; i < COUNT; i++) point = (MemorySegment)MOVE.invokeExact(reuse, point, 0.5);
            return (long)Y.get(point, 0L);
        }
    }

    static long strings() throws Throwable {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment text = arena.allocateFrom("a name for a C library");
                sum += (long)LENGTH.invokeExact(text) + text.getString(i & 7).length();
            }
        }
        return sum;
    }

    static long sharedArenas() {
        long sum = 0;
        for (int i = 0; i < 100; i++) {
            try (Arena arena = Arena.ofShared()) {
                sum += arena.allocate(4096).fill((byte)i).get(JAVA_BYTE, i);
            }
        }
        return sum;
    }

    static long fillAndSum(MemorySegment segment) {
        long sum = 0, count = segment.byteSize() / Integer.BYTES;
        for (long i = 0; i < count; i++) segment.setAtIndex(JAVA_INT, i, (int)i);
        for (long at = 0; at < segment.byteSize(); at += Integer.BYTES) sum += segment.get(JAVA_INT, at);
        return sum;
    }

    static long copies(MemorySegment from, MemorySegment to) {
        long sum = 0;
        for (int i = 0; i < 1000; i++) {
            long size = 1 + (i * 37L) % 2000;
            MemorySegment.copy(from, i, to, 0, size);
            sum += MemorySegment.mismatch(from, i, i + size, to, 0, size);
        }
        return sum;
    }

    public static void main(String[] args) throws Exception {
        MethodHandle target = MethodHandles.lookup().findStatic(Foreign.class, "step", STEPPING.toMethodType());
        MemorySegment stub = LINKER.upcallStub(target, STEPPING, Arena.global());
        Cases.time("downcall", COUNT, checked(Foreign::downcalls));
        Cases.time("downcall_critical", COUNT, checked(Foreign::criticalDowncalls));
        Cases.time("downcall_struct", COUNT, checked(Foreign::structs));
        Cases.time("upcall", COUNT, checked(() -> (long)REPEAT.invokeExact(stub, COUNT)));
        Cases.time("arena_string", COUNT, checked(Foreign::strings));
        Cases.time("arena_shared", 100, Foreign::sharedArenas);
        try (Arena confined = Arena.ofConfined(); Arena shared = Arena.ofShared()) {
            MemorySegment own = confined.allocate(1 << 16, 8), common = shared.allocate(1 << 16, 8);
            MemorySegment onHeap = MemorySegment.ofArray(new int[1 << 14]);
            Cases.time("segment_native", 1 << 14, () -> fillAndSum(own));
            Cases.time("segment_mixed", 3 << 14, () -> fillAndSum(own) + fillAndSum(common) + fillAndSum(onHeap));
            Cases.time("segment_copies", 1000, () -> copies(own, common));
        }
    }
}
