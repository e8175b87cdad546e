import static java.lang.foreign.MemoryLayout.structLayout;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BOOLEAN;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.Function;

/** Downcalls and upcalls with each class of System V argument and result. The C side is foreign.c. */
@SuppressWarnings("restricted")
public class Foreign {
    static final Linker LINKER = Linker.nativeLinker();
    static final int OFTEN = 260; // for a downcall to get an entry of its own
    static SymbolLookup symbols;
    static Thread visitor;

    static MethodHandle downcall(String name, FunctionDescriptor descriptor, Linker.Option... options) {
        return LINKER.downcallHandle(symbols.findOrThrow(name), descriptor, options);
    }

    static MemorySegment upcall(Arena arena, FunctionDescriptor descriptor, Function<Object[], Object> body)
        throws ReflectiveOperationException {
        MethodHandle apply = MethodHandles.lookup().bind(body, "apply", MethodType.genericMethodType(1));
        MethodHandle target = apply.asType(MethodType.methodType(Object.class, Object[].class))
                                  .asCollector(Object[].class, descriptor.argumentLayouts().size());
        return LINKER.upcallStub(target.asType(descriptor.toMethodType()), descriptor, arena);
    }

    static String text(Object value) {
        return value instanceof MemorySegment segment ? Arrays.toString(segment.toArray(JAVA_LONG)) : value.toString();
    }

    /** Sends the values down to C, which sends them up; the last comes back the same way. */
    static void roundTrip(String name, MemoryLayout result, List<MemoryLayout> layouts, List<Object> values)
        throws Throwable {
        try (Arena arena = Arena.ofConfined()) {
            FunctionDescriptor descriptor = FunctionDescriptor.of(result, layouts.toArray(MemoryLayout[] ::new));
            List<Object> arguments = new ArrayList<>(values);
            Set<String> seen = new LinkedHashSet<>();
            int[] calls = {0};
            arguments.addFirst(upcall(arena, descriptor, received -> {
                seen.add(name + " up: " + Arrays.stream(received).map(Foreign::text).toList());
                if (calls[0]++ % (OFTEN - 1) == 0) System.gc();
                return received[received.length - 1];
            }));
            if (values.getFirst() instanceof MemorySegment) arguments.addFirst(arena);
            MethodHandle through = downcall("through_" + name, descriptor.insertArgumentLayouts(0, ADDRESS));
            for (int i = 0; i < OFTEN; i++) seen.add(name + " back: " + text(through.invokeWithArguments(arguments)));
            seen.forEach(System.out::println);
        }
    }

    static void roundTrip(String name, MemoryLayout layout, Object value) throws Throwable {
        roundTrip(name, layout, List.of(layout), List.of(value));
    }

    /** Narrow and wide arguments in any order make the registers of Java and of C overlap in different ways. */
    static void passInEveryOrder(Arena arena) throws Throwable {
        List<MemoryLayout> choices = List.of(JAVA_INT, JAVA_INT, JAVA_LONG, JAVA_FLOAT, JAVA_DOUBLE);
        Random random = new Random(1);
        int wrong = 0;
        for (int shape = 0; shape < 24; shape++) {
            MemoryLayout[] layouts = new MemoryLayout[4 + shape % 6];
            Object[] values = new Object[layouts.length];
            for (int i = 0; i < layouts.length; i++) {
                int choice = shape < 6 ? 0 : random.nextInt(choices.size());
                layouts[i] = choices.get(choice);
                values[i] = List.<Object>of(i, -i, -7L << i + 32, i + 0.5f, i + 0.25).get(choice);
            }
            FunctionDescriptor descriptor = FunctionDescriptor.of(JAVA_BOOLEAN, layouts);
            MemorySegment compare = upcall(arena, descriptor, received -> Arrays.equals(received, values));
            MethodHandle call = LINKER.downcallHandle(compare, descriptor);
            for (int i = 0; i < OFTEN; i++) wrong += (boolean)call.invokeWithArguments(values) ? 0 : 1;
        }
        System.out.println("in every order: " + wrong + " wrong");
    }

    /** A thread that is asked to stop as it leaves Java answers with its arguments in place. */
    static void passWhileStopped() throws Throwable {
        MethodHandle scale = downcall("ldexp", FunctionDescriptor.of(JAVA_DOUBLE, JAVA_DOUBLE, JAVA_INT));
        Thread stopper = Thread.ofPlatform().start(() -> {
            for (int i = 0; i < 300; i++) Thread.getAllStackTraces();
        });
        int wrong = 0;
        for (int i = 0; stopper.isAlive(); i++) wrong += (double)scale.invokeExact(i + 0.5, 1) == 2.0 * i + 1 ? 0 : 1;
        System.out.println("while stopped: " + wrong + " wrong");
    }

    public static void main(String[] args) throws Throwable {
        Arena arena = Arena.global();
        symbols = SymbolLookup.libraryLookup(Path.of(args[0]), arena).or(LINKER.defaultLookup());
        roundTrip("bool", JAVA_BOOLEAN, true);
        roundTrip("byte", JAVA_BYTE, (byte)-3);
        roundTrip("short", JAVA_SHORT, (short)-300);
        roundTrip("float", JAVA_FLOAT, -1.5f);
        roundTrip("double", JAVA_DOUBLE, Math.PI);
        MemorySegment words = arena.allocateFrom(JAVA_LONG, 11, -22, 33);
        MemoryLayout longs = structLayout(JAVA_LONG, JAVA_LONG);
        roundTrip("longs", longs, words);
        roundTrip("doubles", structLayout(JAVA_DOUBLE, JAVA_DOUBLE), arena.allocateFrom(JAVA_DOUBLE, 1, 2));
        roundTrip("long_double", structLayout(JAVA_LONG, JAVA_DOUBLE), arena.allocateFrom(JAVA_LONG, 5, 1L << 62));
        roundTrip("double_long", structLayout(JAVA_DOUBLE, JAVA_LONG), words);
        roundTrip("large", structLayout(JAVA_LONG, JAVA_LONG, JAVA_LONG), words);

        List<MemoryLayout> layouts = new ArrayList<>();
        List<Object> values = new ArrayList<>();
        for (long i = 0; i < 10; i++) {
            layouts.addAll(List.of(JAVA_LONG, JAVA_DOUBLE));
            values.addAll(List.of(i << 33, i + 0.5));
        }
        roundTrip("stack", JAVA_DOUBLE, layouts, values);
        passInEveryOrder(arena);
        passWhileStopped();

        MemorySegment buffer = arena.allocate(64);
        MethodHandle print =
            downcall("snprintf", FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_LONG, ADDRESS, JAVA_DOUBLE, JAVA_INT),
                     Linker.Option.firstVariadicArg(3));
        MethodHandle fail =
            downcall("fail_with", FunctionDescriptor.of(longs, JAVA_INT), Linker.Option.captureCallState("errno"));
        MethodHandle fill =
            downcall("memset", FunctionDescriptor.ofVoid(ADDRESS, JAVA_INT, JAVA_LONG), Linker.Option.critical(true));
        // These two have one type in Java, and different shapes.
        MethodHandle magnitude = downcall("labs", FunctionDescriptor.of(JAVA_LONG, JAVA_LONG));
        MethodHandle critical =
            downcall("labs", FunctionDescriptor.of(JAVA_LONG, JAVA_LONG), Linker.Option.critical(false));
        MemorySegment state = arena.allocate(Linker.Option.captureStateLayout());
        byte[] bytes = new byte[6];
        for (int i = 1; i <= 2 * OFTEN; i++) {
            print.invoke(buffer, 64L, arena.allocateFrom("%.2f %d"), 2.5, -i);
            String printed = buffer.getString(0);
            Object pair = fail.invoke(arena, state, i);
            fill.invoke(MemorySegment.ofArray(bytes).asSlice(2), i, 3L);
            fill.invoke(buffer, 0, 1L);
            long sum = (long)magnitude.invoke(-i) + (i > OFTEN / 2 ? (long)critical.invoke(-i) : 0);
            if (i % (OFTEN / 4) != 0) continue;
            System.out.println("variadic: " + printed + ", errno: " + state.get(JAVA_INT, 0) + " " + text(pair));
            System.out.println("critical: " + Arrays.toString(bytes) + " " + buffer.get(JAVA_BYTE, 0) + " " + sum);
        }

        downcall("on_new_thread", FunctionDescriptor.ofVoid(ADDRESS))
            .invoke(upcall(arena, FunctionDescriptor.of(ADDRESS, ADDRESS), received -> {
                visitor = Thread.currentThread();
                return received[0];
            }));
        System.out.println("thread from C: daemon " + visitor.isDaemon() + ", " + visitor.getState());
        System.out.println("done");
    }
}
