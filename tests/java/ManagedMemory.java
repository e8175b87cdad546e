// flags: -XX:+UseSerialGC -Xmx128m -XX:MaxJavaStackTraceDepth=77
// skip: stress-collect (it counts collections)

import static support.Show.attempt;
import static support.Show.show;

import com.sun.management.GarbageCollectionNotificationInfo;
import com.sun.management.GarbageCollectorMXBean;
import com.sun.management.GcInfo;
import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ClassLoadingMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryNotificationInfo;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.lang.management.MemoryUsage;
import java.lang.management.RuntimeMXBean;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import javax.management.MBeanAttributeInfo;
import javax.management.MBeanServer;
import javax.management.Notification;
import javax.management.NotificationEmitter;
import javax.management.ObjectName;
import javax.management.openmbean.CompositeData;

/** The beans for memory, collectors, classes, flags and the process: their figures follow what the program does. */
public class ManagedMemory {
    static final int MEGABYTE = 1 << 20;
    static byte[] kept, garbage;

    static class LoadedLate {}

    static MemoryPoolMXBean pool(String name) {
        return ManagementFactory.getMemoryPoolMXBeans()
            .stream()
            .filter(each -> each.getName().equals(name))
            .findFirst()
            .get();
    }

    static void collectors() {
        List<GarbageCollectorMXBean> collectors = ManagementFactory.getPlatformMXBeans(GarbageCollectorMXBean.class);
        for (GarbageCollectorMXBean each : collectors) show(each.getName(), (Object)each.getMemoryPoolNames());
        GarbageCollectorMXBean young = collectors.get(0), full = collectors.get(1);
        long youngBefore = young.getCollectionCount();
        for (int i = 0; i < 4000; i++) garbage = new byte[64 << 10];
        show("young collections", young.getCollectionCount() > youngBefore);

        MemoryPoolMXBean old = pool("Tenured Gen");
        kept = new byte[16 * MEGABYTE];
        long fullBefore = full.getCollectionCount();
        System.gc();
        show("full collections", full.getCollectionCount() - fullBefore);
        show("holding", old.getUsage().getUsed() / (16 * MEGABYTE),
             old.getCollectionUsage().getUsed() / (16 * MEGABYTE));
        kept = null;
        System.gc();
        GcInfo last = full.getLastGcInfo();
        show("last", last.getId() == full.getCollectionCount(), last.getStartTime() <= last.getEndTime(),
             last.getMemoryUsageBeforeGc().get("Tenured Gen").getUsed() / (16 * MEGABYTE),
             last.getMemoryUsageAfterGc().get("Tenured Gen").getUsed() / (16 * MEGABYTE), last.get("GcThreadCount"));
        show("peak", old.getPeakUsage().getUsed() >= 16 * MEGABYTE);
        old.resetPeakUsage();
        show("peak after a reset", old.getPeakUsage().getUsed() >= 16 * MEGABYTE);
    }

    static void notifications() throws Exception {
        BlockingQueue<Notification> heard = new LinkedBlockingQueue<>();
        MemoryPoolMXBean old = pool("Tenured Gen");
        ((NotificationEmitter)ManagementFactory.getMemoryMXBean())
            .addNotificationListener((note, _) -> heard.add(note), null, null);
        old.setCollectionUsageThreshold(16 * MEGABYTE);
        kept = new byte[20 * MEGABYTE];
        System.gc();
        Notification note = heard.take();
        show(note.getType(), MemoryNotificationInfo.from((CompositeData)note.getUserData()).getPoolName(),
             old.isCollectionUsageThresholdExceeded());
        old.setCollectionUsageThreshold(0);
        old.setUsageThreshold(16 * MEGABYTE);
        while (!(note = heard.take()).getType().equals(MemoryNotificationInfo.MEMORY_THRESHOLD_EXCEEDED)) continue;
        show(note.getType(), old.isUsageThresholdExceeded(), old.getUsageThresholdCount());
        kept = null;

        BlockingQueue<Notification> collections = new LinkedBlockingQueue<>();
        ((NotificationEmitter)ManagementFactory.getGarbageCollectorMXBeans().get(1))
            .addNotificationListener((each, _) -> collections.add(each), null, null);
        System.gc();
        var info = GarbageCollectionNotificationInfo.from((CompositeData)collections.take().getUserData());
        show(info.getGcName(), info.getGcAction(), info.getGcCause());
    }

    static void figures() {
        MemoryUsage heap = ManagementFactory.getMemoryMXBean().getHeapMemoryUsage();
        show("heap", heap.getMax() == Runtime.getRuntime().maxMemory(), heap.getUsed() > 0);
        show("not heap", ManagementFactory.getMemoryMXBean().getNonHeapMemoryUsage().getUsed() > MEGABYTE);
        for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans())
            if (pool.getType() == MemoryType.HEAP) show(pool.getName(), (Object)pool.getMemoryManagerNames());
        show("metaspace", pool("Metaspace").getUsage().getUsed() > pool("Compressed Class Space").getUsage().getUsed(),
             pool("Metaspace").getCollectionUsage());

        ClassLoadingMXBean classes = ManagementFactory.getClassLoadingMXBean();
        long loaded = classes.getTotalLoadedClassCount();
        new LoadedLate();
        show("classes", loaded > 400, classes.getTotalLoadedClassCount() - loaded, classes.isVerbose());

        RuntimeMXBean runtime = ManagementFactory.getRuntimeMXBean();
        show("runtime", runtime.getPid() == ProcessHandle.current().pid(),
             runtime.getInputArguments().contains("-Xmx128m"),
             Math.abs(runtime.getStartTime() + runtime.getUptime() - System.currentTimeMillis()) < 5000);

        HotSpotDiagnosticMXBean diagnostic = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        for (String name : List.of("MaxHeapSize", "UseSerialGC", "MaxJavaStackTraceDepth", "ObjectAlignmentInBytes",
                                   "MaxRAMPercentage", "NoSuchFlag"))
            attempt(name,
                    () -> diagnostic.getVMOption(name).getValue() + " " + diagnostic.getVMOption(name).getOrigin());
    }

    /** Reading an attribute either works or says that it is not supported. */
    static void server() throws Exception {
        MBeanServer server = ManagementFactory.getPlatformMBeanServer();
        for (ObjectName name : server.queryNames(new ObjectName("java.lang:*"), null)) {
            for (MBeanAttributeInfo attribute : server.getMBeanInfo(name).getAttributes()) {
                try {
                    server.getAttribute(name, attribute.getName());
                } catch (RuntimeException e) {
                    if (!(e.getCause() instanceof UnsupportedOperationException)) throw e;
                }
            }
        }
        show("through the server",
             server.getAttribute(new ObjectName("java.lang:type=MemoryPool,name=Eden Space"), "Type"));
    }

    public static void main(String[] arguments) throws Exception {
        collectors();
        notifications();
        figures();
        server();
    }
}
