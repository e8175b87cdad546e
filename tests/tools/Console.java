// javac: --add-exports=jdk.internal.jvmstat/sun.jvmstat.monitor=ALL-UNNAMED
// Asks one process what jps would, and then connects to it as JConsole does.
import com.sun.tools.attach.VirtualMachine;
import javax.management.*;
import javax.management.remote.*;
import sun.jvmstat.monitor.*;

public class Console {
    public static void main(String[] arguments) throws Exception {
        VmIdentifier id = new VmIdentifier(arguments[0]);
        MonitoredVm counters = MonitoredHost.getMonitoredHost(id).getMonitoredVm(id, 0);
        System.out.println(MonitoredVmUtil.mainClass(counters, true) + " [" + MonitoredVmUtil.jvmArgs(counters) + "] " +
                           MonitoredVmUtil.isAttachable(counters));
        counters.detach();

        String address = VirtualMachine.attach(arguments[0]).startLocalManagementAgent();
        try (JMXConnector connector = JMXConnectorFactory.connect(new JMXServiceURL(address))) {
            MBeanServerConnection server = connector.getMBeanServerConnection();
            ObjectName commands = new ObjectName("com.sun.management:type=DiagnosticCommand");
            for (MBeanOperationInfo operation : server.getMBeanInfo(commands).getOperations())
                System.out.println(operation.getName());
            System.out.println(server.invoke(commands, "vmVersion", null, null));
            System.out.println(server.invoke(commands, "threadPrint", new Object[] {new String[] {"-l"}},
                                             new String[] {String[].class.getName()}));
        }
    }
}
