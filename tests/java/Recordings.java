// skip: int baseline comp eager stress-collect stress-deopt verify-ir warm debuggable (starting the recorder is slow)
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import jdk.jfr.AnnotationElement;
import jdk.jfr.Event;
import jdk.jfr.EventFactory;
import jdk.jfr.EventType;
import jdk.jfr.FlightRecorder;
import jdk.jfr.Name;
import jdk.jfr.Period;
import jdk.jfr.Recording;
import jdk.jfr.Registered;
import jdk.jfr.StackTrace;
import jdk.jfr.Threshold;
import jdk.jfr.ValueDescriptor;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordedFrame;
import jdk.jfr.consumer.RecordingFile;
import jdk.jfr.consumer.RecordingStream;

/** The jdk.jfr API: a program's own events, the class library's and the VM's. */
public class Recordings {
    @Name("test.Everything")
    static class Everything extends Event {
        boolean flag = true;
        byte small = -3;
        char letter = '\u20ac';
        short medium = -300;
        int number = Integer.MIN_VALUE + 1;
        long large = -1;
        float real = 1.5f;
        double precise = -2.25;
        String text;
        Class<?> type;
        Thread thread;
    }

    @Threshold("1 h")
    static class Slow extends Event {}

    @Registered(false)
    static class Unregistered extends Event {}

    @Period("endChunk")
    static class AtEnd extends Event {}

    @StackTrace(false)
    abstract static class Numbered extends Event {
        int number;
    }

    static class Tick extends Numbered {
        String text;
        Class<?> type;
    }

    public static class Mortal extends Event implements Runnable {
        @Override
        public void run() {
            commit();
        }
    }

    static class Lock {}

    interface Work {
        void run() throws Exception;
    }

    static List<RecordedEvent> read(Recording recording) throws IOException {
        Path file = Files.createTempFile(Path.of("."), "test", ".jfr");
        recording.dump(file);
        List<RecordedEvent> events = RecordingFile.readAllEvents(file);
        Files.delete(file);
        events.sort((first, second) -> first.getEndTime().compareTo(second.getEndTime()));
        return events;
    }

    static List<RecordedEvent> record(Work work, String... names) throws Exception {
        try (Recording recording = new Recording()) {
            for (String name : names) recording.enable(name).withStackTrace().withoutThreshold();
            recording.start();
            work.run();
            recording.stop();
            return read(recording);
        }
    }

    static List<RecordedEvent> named(List<RecordedEvent> events, String name) {
        return events.stream().filter(event -> event.getEventType().getName().equals(name)).toList();
    }

    static String site(RecordedEvent event) {
        for (RecordedFrame frame : event.getStackTrace().getFrames())
            if (frame.getMethod().getType().getName().startsWith("Recordings"))
                return frame.getMethod().getName() + ":" + frame.getLineNumber();
        return "elsewhere";
    }

    static void commit(String text, Class<?> type) {
        Everything event = new Everything();
        event.text = text;
        event.type = type;
        event.thread = Thread.currentThread();
        event.commit();
    }

    static void ownEvents() throws Exception {
        System.out.println("enabled before: " + new Everything().isEnabled());
        for (int index = 0; index < 50_000; index++) commit("compiled before it is instrumented", null);
        System.out.println(EventType.getEventType(Slow.class).getName());
        EventFactory factory = EventFactory.create(List.of(new AnnotationElement(Name.class, "test.Dynamic")),
                                                   List.of(new ValueDescriptor(int.class, "value")));
        FlightRecorder.addPeriodicEvent(AtEnd.class, () -> new AtEnd().commit());
        List<RecordedEvent> events = record(() -> {
            commit(null, int.class);
            commit("\0\ud83d\ude00", String[].class);
            commit("long ".repeat(100_000), Map.Entry.class);
            Thread.ofVirtual().name("virtual").start(() -> commit("", Recordings.class)).join();
            new Slow().commit();
            new Unregistered().commit();
            Event dynamic = factory.newEvent();
            dynamic.set(0, 42);
            dynamic.commit();
        });
        for (RecordedEvent event : named(events, "test.Everything")) {
            for (String field : List.of("flag", "small", "medium", "number", "large", "real", "precise"))
                System.out.print(event.getValue(field) + " ");
            String text = event.getString("text");
            System.out.println((int)event.getChar("letter") + " " + (text == null ? null : text.hashCode()) + " " +
                               event.getClass("type").getName() + " " + event.getThread().getJavaName() + " " +
                               event.getThread("thread").isVirtual() + " " +
                               event.getThread().getThreadGroup().getName() + " " +
                               event.getStackTrace().getFrames().getFirst().getMethod().getName() + " " + site(event));
        }
        Map<String, Integer> counts = new TreeMap<>();
        for (RecordedEvent event : events) counts.merge(event.getEventType().getName(), 1, Integer::sum);
        System.out.println(counts);
        System.out.println("dynamic: " + named(events, "test.Dynamic").getFirst().getInt("value"));
    }

    static void tick(int number) {
        Tick event = new Tick();
        event.number = number;
        event.text = "a string that is long enough to be pooled, " + number % 3;
        event.type = Lock.class;
        event.commit();
    }

    static boolean isWhole(RecordedEvent event) {
        return event.getString("text").endsWith(", " + event.getInt("number") % 3) &&
            event.getClass("type").getName().equals(Lock.class.getName()) && event.getThread() != null;
    }

    /** Each event must have its constants in its own chunk, and none may be lost or doubled. */
    static void rotation() throws Exception {
        int count = 30_000;
        List<RecordedEvent> ticks = named(record(() -> {
                                              List<Thread> threads = new ArrayList<>();
                                              for (Thread.Builder builder :
                                                   List.of(Thread.ofPlatform(), Thread.ofVirtual(), Thread.ofVirtual()))
                                                  threads.add(builder.start(() -> {
                                                      for (int number = 0; number < count; number++) {
                                                          tick(number);
                                                          if (number % 1000 == 0) LockSupport.parkNanos(1_000_000);
                                                      }
                                                  }));
                                              while (threads.stream().anyMatch(Thread::isAlive))
                                                  FlightRecorder.getFlightRecorder().takeSnapshot().close();
                                          }),
                                          "Recordings$Tick");
        System.out.println("rotated: " + ticks.size() + " " + ticks.stream().allMatch(Recordings::isWhole));
    }

    static void inMemory() throws Exception {
        try (Recording recording = new Recording()) {
            recording.setToDisk(false);
            recording.start();
            for (int number = 0; number < 100; number++) tick(number);
            List<RecordedEvent> ticks = named(read(recording), "Recordings$Tick");
            System.out.println("in memory: " + ticks.size() + " " + ticks.stream().allMatch(Recordings::isWhole));
        }
    }

    static void stream() throws Exception {
        CountDownLatch arrived = new CountDownLatch(3);
        try (RecordingStream stream = new RecordingStream()) {
            stream.onEvent("Recordings$Tick", event -> {
                if (isWhole(event)) arrived.countDown();
            });
            stream.startAsync();
            tick(1);
            FlightRecorder.getFlightRecorder().takeSnapshot().close();
            tick(2);
            tick(3);
            System.out.println("streamed: " + arrived.await(60, TimeUnit.SECONDS));
        }
    }

    static void contend(Thread.Builder builder) throws InterruptedException {
        Lock lock = new Lock();
        Thread rival = builder.unstarted(() -> {
            try {
                synchronized (lock) {
                    lock.wait(1);
                    lock.wait();
                }
                LockSupport.parkNanos(lock, 2_000_000);
                Thread.sleep(3);
            } catch (InterruptedException exception) {
                throw new AssertionError(exception);
            }
        });
        synchronized (lock) {
            rival.start();
            while (rival.getState() != Thread.State.BLOCKED) Thread.yield();
        }
        while (rival.getState() != Thread.State.WAITING) Thread.yield();
        synchronized (lock) { lock.notify(); }
        rival.join();
    }

    static void threads() throws Exception {
        List<RecordedEvent> events = record(() -> {
            contend(Thread.ofPlatform().name("rival"));
            contend(Thread.ofVirtual().name("virtual rival"));
        }, "jdk.ThreadStart", "jdk.JavaMonitorEnter", "jdk.JavaMonitorWait", "jdk.ThreadPark", "jdk.ThreadSleep");
        for (RecordedEvent event : events) {
            String thread = event.getThread() == null ? "" : event.getThread().getJavaName();
            if (thread == null || !thread.endsWith("rival")) continue;
            String name = event.getEventType().getName();
            String subject = event.hasField("monitorClass") ? "monitorClass" : "parkedClass";
            if (event.hasField(subject) &&
                (event.getClass(subject) == null || !event.getClass(subject).getName().equals(Lock.class.getName())))
                continue;
            Object detail = switch (name) {
                case "jdk.ThreadStart" -> event.getThread("parentThread").getJavaName();
                case "jdk.JavaMonitorWait" -> event.getDuration("timeout") + " " + event.getBoolean("timedOut");
                case "jdk.ThreadPark" -> event.getDuration("timeout");
                case "jdk.ThreadSleep" -> event.getDuration("time");
                default -> "";
            };
            // Of a virtual thread that unmounts for a monitor, HotSpot records only the waits, without their stacks.
            if (!event.getThread().isVirtual())
                System.out.println(thread + ": " + name + " " + detail + " " + site(event).split(":")[0]);
            else if (!name.equals("jdk.JavaMonitorEnter"))
                System.out.println(thread + ": " + name + " " + detail);
        }
    }

    static WeakReference<ClassLoader> runMortal() throws Exception {
        byte[] bytes;
        try (var stream = Recordings.class.getResourceAsStream("Recordings$Mortal.class")) {
            bytes = stream.readAllBytes();
        }
        var loader =
            new ClassLoader("mortal", null) { final Class<?> defined = defineClass(null, bytes, 0, bytes.length); };
        ((Runnable)loader.defined.getConstructor().newInstance()).run();
        return new WeakReference<>(loader);
    }

    static void unloading() throws Exception {
        List<RecordedEvent> events = record(() -> {
            for (int round = 0; round < 3; round++) {
                WeakReference<ClassLoader> loader = runMortal();
                for (int attempt = 0; attempt < 2 && loader.get() != null; attempt++) System.gc();
            }
        }, "jdk.ClassDefine", "jdk.GarbageCollection", "jdk.GCHeapSummary", "jdk.SystemGC");
        for (RecordedEvent event : named(events, "Recordings$Mortal"))
            System.out.println(
                "mortal: " + site(event) + " " +
                event.getStackTrace().getFrames().getFirst().getMethod().getType().getClassLoader().getName());
        System.out.println("defined: " +
                           named(events, "jdk.ClassDefine")
                               .stream()
                               .filter(event -> event.getClass("definedClass").getName().endsWith("$Mortal"))
                               .count());
        RecordedEvent collection = named(events, "jdk.GarbageCollection")
                                       .stream()
                                       .filter(event -> event.getString("cause").equals("System.gc()"))
                                       .findFirst()
                                       .orElseThrow();
        for (RecordedEvent summary : named(events, "jdk.GCHeapSummary"))
            if (summary.getInt("gcId") == collection.getInt("gcId"))
                System.out.println(summary.getString("when") + " " +
                                   (summary.getLong("heapUsed") <= summary.getLong("heapSpace.committedSize")));
        System.out.println("asked for in " + site(named(events, "jdk.SystemGC").getFirst()));
    }

    static void classLibrary() throws Exception {
        Path file = Path.of("written.txt");
        List<RecordedEvent> events = record(() -> {
            Files.writeString(file, "four");
            new IllegalStateException("planted").hashCode();
        }, "jdk.FileWrite", "jdk.JavaExceptionThrow");
        Files.delete(file);
        for (RecordedEvent event : named(events, "jdk.FileWrite"))
            if (file.toString().equals(event.getString("path")))
                System.out.println("wrote " + event.getLong("bytesWritten") + " " + site(event));
        for (RecordedEvent event : named(events, "jdk.JavaExceptionThrow"))
            if ("planted".equals(event.getString("message")))
                System.out.println(event.getClass("thrownClass").getName() + " " + site(event));
    }

    public static void main(String[] arguments) throws Exception {
        ownEvents();
        rotation();
        inMemory();
        stream();
        threads();
        unloading();
        classLibrary();
    }
}
