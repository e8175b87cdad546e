// flags: --add-exports=java.management/sun.management=ALL-UNNAMED
// javac: --add-exports=java.management/sun.management=ALL-UNNAMED
// skip: int baseline (which start no compiler thread)
import java.util.Map;
import sun.management.HotspotThreadMBean;
import sun.management.ManagementFactoryHelper;

/** The bean through which monitoring tools list the VM's own threads. Their names differ between VMs. */
public class InternalThreads {
    public static void main(String[] arguments) {
        HotspotThreadMBean bean = ManagementFactoryHelper.getHotspotThreadMBean();
        Map<String, Long> times = bean.getInternalThreadCpuTimes();
        // Ours start when there is work for a compiler.
        while (times.isEmpty()) times = bean.getInternalThreadCpuTimes();
        System.out.println("counted: " + (bean.getInternalThreadCount() > 0));
        System.out.println("timed: " + times.values().stream().anyMatch(time -> time > 0));
        System.out.println("has main: " + times.containsKey("main"));
    }
}
