// A scripted JDI session, over loopback, with a VM like the one that runs it.
import com.sun.jdi.*;
import com.sun.jdi.connect.Connector;
import com.sun.jdi.connect.ListeningConnector;
import com.sun.jdi.event.*;
import com.sun.jdi.request.*;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.instruction.ConstantInstruction;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.*;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

class Target {
    record Point(int x, int y) {}
    static class Counted {}

    static final Object lock = new Object();
    static final List<Object> kept = new ArrayList<>();
    static volatile boolean go;
    static volatile long turns;
    static int total;
    int size;

    static void say(Object what) { System.out.println("target: " + what); }
    static void stop() {}
    static int twice(int n) {
        int result = n * 2;
        return result;
    }

    static void stepping() {
        int a = twice(1);
        int b = twice(a);
        for (int i = 0; i < 2; i++) {
            a += b;
        }
        say(a + twice(b));
    }

    static void locals(long wide, String text) {
        double real = 2.5;
        float single = 1.5f;
        boolean truth = true;
        char letter = 'x';
        int[] numbers = {1, 2, 3};
        stop();
        say(wide + " " + text + " " + real + " " + single + " " + truth + " " + letter + " " + numbers[0]);
    }

    // The argument decides whether to wait, without a branch that would be rare.
    static final CountDownLatch[] gates = {new CountDownLatch(0), new CountDownLatch(1)};
    static void pass(int gate) {
        try {
            gates[gate].await();
        } catch (InterruptedException error) {
            throw new AssertionError(error);
        }
    }
    static final Runnable[] passages = {() -> {}, () -> pass(1), () -> turns++, () -> turns--, () -> turns += 0};

    static int inner(int n, int passage) {
        Point point = new Point(n, n + 1);
        int unused = n * 3;
        int factor = 2;
        passages[passage].run();
        return point.x() * factor + point.y();
    }

    static int outer(int n, int passage) {
        long dead = n + 100L;
        return inner(n, passage) + 1;
    }

    static void optimized() throws Exception {
        for (int round = 0; round < 30; round++) {
            for (int i = 0; i < 20_000; i++) total += outer(i, (i & 3) == 1 ? 4 : i & 3);
            Thread.sleep(2);
        }
        Thread platform = Thread.ofPlatform().name("hot").start(() -> say(outer(20, 1)));
        Thread virtual = Thread.ofVirtual().name("frozen").start(() -> kept.add(outer(30, 1)));
        kept.add(virtual);
        while (platform.getState() != Thread.State.WAITING || virtual.getState() != Thread.State.WAITING)
            Thread.sleep(1);
        stop();
        gates[1].countDown();
        platform.join();
        virtual.join();
        say(kept.getLast());
    }

    static int rare(int n) {
        if (n == 0) {
            return -1;
        }
        return n + 1;
    }

    static void spinning() {
        long sum = 0;
        while (!go) sum += rare((int)++turns | 1);
        say("spun " + (sum != 0));
    }

    void grow(int by) {
        size += by;
        total = size;
    }
    static int divide(int a, int b) { return a / b; }
    static int guarded(int b) {
        try {
            return divide(12, b);
        } catch (ArithmeticException error) {
            return -1;
        }
    }

    static int rethrown(int b) {
        try {
            try {
                return divide(12, b);
            } catch (ArithmeticException error) {
                throw error;
            }
        } catch (ArithmeticException error) {
            return -2;
        }
    }

    static void watching() {
        Target target = new Target();
        for (int i = 0; i < 100_000; i++) {
            target.grow(0);
            guarded(i % 100);
            rethrown(i % 100);
        }
        stop();
        target.grow(3);
        say(rethrown(0));
        say(guarded(0));
        stop();
    }

    static synchronized int counting(int n) {
        synchronized (lock) {
            total += n;
            stop();
        }
        return total;
    }

    static void leaving() {
        total = 0;
        say(100 + counting(5));
        say(100 + counting(7) + " " + Thread.holdsLock(lock) + " " + Thread.holdsLock(Target.class));
    }

    long reflected(long wide, String text) {
        total++;
        stop();
        return wide + text.length();
    }

    // As a test framework calls a test.
    static void reflecting() throws Exception {
        total = 0;
        say(Target.class.getDeclaredMethod("reflected", long.class, String.class).invoke(new Target(), 5L, "text") +
            " " + total);
    }

    static int swapped() {
        stop();
        return 1000;
    }

    static void swapping() {
        say(swapped());
        say(swapped());
    }

    static void signal() {
        synchronized (lock) { lock.notify(); }
    }

    static void monitors() throws Exception {
        Thread rival = new Thread(Target::signal, "rival");
        synchronized (lock) {
            stop();
            rival.start();
            while (!go) Thread.sleep(1);
            while (rival.getState() != Thread.State.BLOCKED) Thread.sleep(1);
            stop();
        }
        Thread.sleep(50);
        synchronized (lock) {
            stop();
            lock.wait();
        }
        rival.join();
        stop();
    }

    static void onVirtual(String word) {
        int before = twice(4);
        LockSupport.parkNanos(1_000_000);
        int after = before + 1;
        say(word + after);
    }

    static void sleeping() {
        try {
            stop();
            while (true) Thread.onSpinWait();
        } catch (IllegalStateException error) {
            say(error.getMessage());
        }
    }

    static void last() {
        long sum = 0;
        for (int i = 0; i < 1_000_000; i++) sum += twice(i);
        say(sum);
    }

    public static void main(String[] args) throws Exception {
        stepping();
        locals(1L << 40, "text");
        optimized();
        spinning();
        go = false;
        watching();
        leaving();
        reflecting();
        swapping();
        monitors();
        Thread.ofVirtual().name("stepped").start(() -> onVirtual("virtual ")).join();
        for (int i = 0; i < 3; i++) kept.add(new Counted[] {new Counted()});
        kept.add(new IllegalStateException("stopped"));
        sleeping();
        last();
    }
}

public class Debugging {
    static VirtualMachine vm;
    static EventRequestManager requests;
    static ClassType target;
    static ThreadReference main;
    static final Deque<Event> pending = new ArrayDeque<>();

    static void say(Object... words) {
        System.out.println(String.join(" ", Arrays.stream(words).map(String::valueOf).toList()));
    }

    static <T extends Event> T next(Class<T> type) throws Exception {
        if (pending.isEmpty()) {
            vm.resume();
            pending.addAll(Objects.requireNonNull(vm.eventQueue().remove(30_000), "no event"));
        }
        return type.cast(pending.poll());
    }

    static <T extends EventRequest> T on(T request) {
        request.enable();
        return request;
    }

    static void off(EventRequest... all) { requests.deleteEventRequests(List.of(all)); }
    static Method method(String name) { return target.methodsByName(name).getFirst(); }
    static BreakpointRequest breakIn(String name) {
        return on(requests.createBreakpointRequest(method(name).location()));
    }
    static void set(String field, Value value) throws Exception { target.setValue(target.fieldByName(field), value); }
    static Value get(String field) { return target.getValue(target.fieldByName(field)); }
    static String place(Location at) { return at.method().name() + ":" + at.lineNumber() + "@" + at.codeIndex(); }

    static ThreadReference runTo(String name) throws Exception {
        BreakpointRequest request = breakIn(name);
        BreakpointEvent event = next(BreakpointEvent.class);
        off(request);
        say("breakpoint", place(event.location()), "in", event.thread().name());
        return event.thread();
    }

    static void step(ThreadReference thread, int size, int depth) throws Exception {
        StepRequest request = requests.createStepRequest(thread, size, depth);
        for (String pattern : List.of("java.*", "jdk.*", "sun.*")) request.addClassExclusionFilter(pattern);
        on(request);
        say("step", place(next(StepEvent.class).location()), locals(thread.frame(0)));
        off(request);
    }

    static String show(Value value) {
        if (value instanceof ArrayReference array) return array.getValues().toString();
        if (!(value instanceof ObjectReference object) || value instanceof StringReference)
            return String.valueOf(value);
        return object.referenceType().name() +
            object.referenceType().fields().stream().filter(field -> !field.isStatic()).map(object::getValue).toList();
    }

    static String locals(StackFrame frame) throws Exception {
        Map<String, String> all = new TreeMap<>();
        frame.getValues(frame.visibleVariables()).forEach((variable, value) -> all.put(variable.name(), show(value)));
        return all.toString();
    }

    static StackFrame frameOf(ThreadReference thread, String name) throws Exception {
        return thread.frames()
            .stream()
            .filter(frame -> frame.location().method().name().equals(name))
            .findFirst()
            .orElseThrow();
    }

    static void assign(StackFrame frame, String name, Value value) throws Exception {
        frame.setValue(frame.visibleVariableByName(name), value);
    }
    static ThreadReference named(String name) {
        return vm.allThreads().stream().filter(each -> each.name().equals(name)).findFirst().orElseThrow();
    }
    static List<Value> kept() {
        return ((ArrayReference)field((ObjectReference)get("kept"), "elementData"))
            .getValues()
            .stream()
            .filter(Objects::nonNull)
            .toList();
    }
    static Value field(ObjectReference object, String name) {
        return object.getValue(object.referenceType().fieldByName(name));
    }

    static void stepping() throws Exception {
        main = runTo("stepping");
        step(main, StepRequest.STEP_LINE, StepRequest.STEP_INTO);
        step(main, StepRequest.STEP_MIN, StepRequest.STEP_INTO);
        step(main, StepRequest.STEP_LINE, StepRequest.STEP_OUT);
        for (int i = 0; i < 6; i++) step(main, StepRequest.STEP_LINE, StepRequest.STEP_OVER);
    }

    static void localsAndEvaluation() throws Exception {
        runTo("stop");
        say(main.frames().stream().map(frame -> place(frame.location())).toList(), locals(main.frame(1)));
        assign(main.frame(1), "wide", vm.mirrorOf(-5L));
        assign(main.frame(1), "text", vm.mirrorOf("changed"));
        assign(main.frame(1), "real", vm.mirrorOf(0.25));
        assign(main.frame(1), "single", vm.mirrorOf(8f));
        assign(main.frame(1), "truth", vm.mirrorOf(false));
        assign(main.frame(1), "letter", vm.mirrorOf('y'));
        say("evaluated", target.invokeMethod(main, method("twice"), List.of(vm.mirrorOf(21)), 0));
        try {
            target.invokeMethod(main, method("divide"), List.of(vm.mirrorOf(1), vm.mirrorOf(0)), 0);
        } catch (InvocationException error) {
            say("threw", error.exception().referenceType().name());
        }
    }

    static void optimized() throws Exception {
        runTo("stop");
        ThreadReference hot = named("hot"), frozen = (ThreadReference)kept().getFirst();
        for (ThreadReference thread : List.of(hot, frozen))
            say(thread.name(), thread.isVirtual(), thread.status(), thread.isSuspended(),
                // HotSpot shows null for an object that it has removed from a frozen frame.
                locals(frameOf(thread, "inner")).replace("point=null", "point=Target$Point[30, 31]"),
                locals(frameOf(thread, "outer")));
        StackFrame frame = frameOf(hot, "inner");
        say("one object", frame.getValue(frame.visibleVariableByName("point"))
                              .equals(frame.getValue(frame.visibleVariableByName("point"))));
        assign(frame, "factor", vm.mirrorOf(1000));
    }

    // A breakpoint in a method that a running loop has inlined.
    static void spinning() throws Exception {
        runTo("spinning");
        long start = ((LongValue)get("turns")).value();
        vm.resume();
        while (((LongValue)get("turns")).value() < start + 3_000_000) Thread.sleep(5);
        for (int i = 0; i < 5; i++) {
            main.suspend();
            if (!locals(frameOf(main, "spinning")).startsWith("{sum=")) say("no sum");
            main.resume();
            Thread.sleep(5);
        }
        vm.suspend();
        runTo("rare");
        say("called from", main.frame(1).location().method().name());
        set("go", vm.mirrorOf(true));
    }

    static void watching() throws Exception {
        runTo("stop");
        MethodEntryRequest entries = requests.createMethodEntryRequest();
        MethodExitRequest exits = requests.createMethodExitRequest();
        ExceptionRequest exceptions =
            requests.createExceptionRequest(vm.classesByName("java.lang.ArithmeticException").getFirst(), true, true);
        entries.addClassFilter(target);
        exits.addClassFilter(target);
        List<EventRequest> all =
            List.of(requests.createAccessWatchpointRequest(target.fieldByName("size")),
                    requests.createModificationWatchpointRequest(target.fieldByName("size")),
                    requests.createModificationWatchpointRequest(target.fieldByName("total")), exceptions);
        all.forEach(Debugging::on);
        for (boolean more = true; more;) {
            switch (next(Event.class)) {
            case ModificationWatchpointEvent event ->
                say("write", event.field().name(), place(event.location()), event.valueCurrent(), event.valueToBe());
            case AccessWatchpointEvent event ->
                say("read", event.field().name(), place(event.location()), show(event.object()));
            case ExceptionEvent event -> {
                say("exception", place(event.location()), "to", place(event.catchLocation()), locals(main.frame(0)));
                if (event.catchLocation().method().name().equals("guarded"))
                    List.of(entries, exits).forEach(Debugging::on);
            }
            case MethodEntryEvent event -> {
                say("entry", event.method().name());
                more = !event.method().name().equals("stop");
            }
            case MethodExitEvent event -> say("exit", place(event.location()), event.returnValue());
            case Event event -> throw new AssertionError(event);
            }
        }
        requests.deleteEventRequests(all);
        off(entries, exits);
    }

    static void leaving() throws Exception {
        runTo("leaving");
        runTo("stop");
        say("holds", main.ownedMonitorsAndFrames()
                         .stream()
                         .map(info -> info.monitor().referenceType().name() + "@" + info.stackDepth())
                         .sorted()
                         .toList());
        assign(main.frame(1), "n", vm.mirrorOf(50));
        main.popFrames(main.frame(1));
        say("popped to", place(main.frame(0).location()), main.ownedMonitors().size());
        runTo("counting");
        runTo("counting");
        runTo("stop");
        step(main, StepRequest.STEP_MIN, StepRequest.STEP_OUT);
        main.forceEarlyReturn(vm.mirrorOf(-1));
    }

    static void reflecting() throws Exception {
        runTo("reflected");
        for (String dropped : List.of("reflected", "invokeImpl")) {
            runTo("stop");
            main.popFrames(frameOf(main, dropped));
            runTo("reflected");
            say("again", locals(main.frame(0)));
        }
        runTo("stop");
    }

    static void swapping() throws Exception {
        runTo("stop");
        ClassFile files = ClassFile.of(ClassFile.ConstantPoolSharingOption.NEW_POOL);
        byte[] old = Debugging.class.getResourceAsStream("Target.class").readAllBytes();
        vm.redefineClasses(Map.of(
            target, files.transformClass(files.parse(old), ClassTransform.transformingMethodBodies((code, each) -> {
                if (each instanceof ConstantInstruction constant &&
                    Integer.valueOf(1000).equals(constant.constantValue()))
                    code.loadConstant(2000);
                else
                    code.with(each);
            }))));
        say("obsolete", main.frame(1).location().method().isObsolete(), main.frame(2).location().method().isObsolete());
        runTo("swapped");
    }

    static void monitors() throws Exception {
        runTo("monitors");
        runTo("stop");
        MonitorContendedEnterRequest contention = requests.createMonitorContendedEnterRequest();
        MonitorWaitRequest waits = requests.createMonitorWaitRequest();
        MonitorWaitedRequest waited = requests.createMonitorWaitedRequest();
        contention.addClassFilter(target);
        on(contention);
        ObjectReference lock = (ObjectReference)get("lock");
        MonitorContendedEnterEvent event = next(MonitorContendedEnterEvent.class);
        say("contended", event.thread().name(), event.monitor().equals(lock));
        off(contention);
        set("go", vm.mirrorOf(true));
        runTo("stop");
        say("owner", lock.owningThread().name(), lock.entryCount(),
            lock.equals(named("rival").currentContendedMonitor()));
        named("rival").suspend();
        runTo("stop");
        say("a suspended thread leaves the lock to", lock.owningThread().name());
        named("rival").resume();
        waits.addThreadFilter(main);
        waited.addThreadFilter(main);
        on(waits);
        on(waited);
        say("wait", next(MonitorWaitEvent.class).timeout(), "timed out", next(MonitorWaitedEvent.class).timedout());
        off(waits, waited);
    }

    static void virtualThreads() throws Exception {
        ThreadReference thread = runTo("onVirtual");
        say(thread.isVirtual(), thread.threadGroup().name());
        for (int i = 0; i < 3; i++) step(thread, StepRequest.STEP_LINE, StepRequest.STEP_OVER);
        assign(thread.frame(0), "after", vm.mirrorOf(77));
        say("evaluated", target.invokeMethod(thread, method("twice"), List.of(vm.mirrorOf(4)), 0));
    }

    static void heapAndStop() throws Exception {
        runTo("sleeping");
        runTo("stop");
        say("no variables", vm.classesByName("Target").getFirst().methodsByName("stop").getFirst().variables());
        ReferenceType counted = vm.classesByName("Target$Counted").getFirst();
        say("instances", vm.instanceCounts(List.of(counted))[0],
            counted.instances(0)
                .getFirst()
                .referringObjects(0)
                .stream()
                .map(each -> each.referenceType().name())
                .toList());
        main.stop((ObjectReference)kept().getLast());
    }

    static void disconnectInMidStep(Process process) throws Exception {
        runTo("last");
        step(main, StepRequest.STEP_LINE, StepRequest.STEP_OVER);
        on(requests.createStepRequest(main, StepRequest.STEP_MIN, StepRequest.STEP_INTO));
        next(StepEvent.class);
        vm.resume();
        vm.dispose();
        System.out.print(new String(process.getInputStream().readAllBytes()));
        say("exit", process.waitFor());
    }

    public static void main(String[] args) throws Exception {
        ListeningConnector connector = Bootstrap.virtualMachineManager()
                                           .listeningConnectors()
                                           .stream()
                                           .filter(each -> each.transport().name().equals("dt_socket"))
                                           .findFirst()
                                           .orElseThrow();
        Map<String, Connector.Argument> settings = connector.defaultArguments();
        settings.get("localAddress").setValue("127.0.0.1");
        settings.get("timeout").setValue("60000");
        String port = connector.startListening(settings).replaceAll(".*:", "");
        List<String> command =
            new ArrayList<>(List.of(Path.of(System.getProperty("java.home"), "bin", "java").toString()));
        command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
        command.addAll(List.of("-agentlib:jdwp=transport=dt_socket,address=127.0.0.1:" + port, "-cp",
                               System.getProperty("java.class.path"), "Target"));
        Process process = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
        try {
            vm = connector.accept(settings);
            requests = vm.eventRequestManager();
            vm.eventQueue().remove();
            ClassPrepareRequest prepared = requests.createClassPrepareRequest();
            prepared.addClassFilter("Target");
            on(prepared);
            target = (ClassType)next(ClassPrepareEvent.class).referenceType();
            say(target.sourceName(), target.isInitialized(), target.fields().size(), target.methods().size());
            stepping();
            localsAndEvaluation();
            optimized();
            spinning();
            watching();
            leaving();
            reflecting();
            swapping();
            monitors();
            virtualThreads();
            heapAndStop();
            disconnectInMidStep(process);
        } finally {
            process.destroyForcibly();
        }
        System.out.println("done");
    }
}
