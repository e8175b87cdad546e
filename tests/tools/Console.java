// javac: --add-exports=jdk.internal.jvmstat/sun.jvmstat.monitor=ALL-UNNAMED
// Asks one process what jps would, and then connects to it as JConsole does.
// Given an address, a user and a password instead, it connects there.
import com.sun.tools.attach.VirtualMachine;
import java.util.Map;
import javax.management.*;
import javax.management.remote.*;
import sun.jvmstat.monitor.*;

public class Console {
    public static void main(String[] arguments) throws Exception {
        if (arguments.length == 3) {
            connect(arguments[0], Map.of(JMXConnector.CREDENTIALS, new String[] {arguments[1], arguments[2]}));
            return;
        }
        VmIdentifier id = new VmIdentifier(arguments[0]);
        MonitoredVm counters = MonitoredHost.getMonitoredHost(id).getMonitoredVm(id, 0);
        System.out.println(MonitoredVmUtil.mainClass(counters, true) + " [" + MonitoredVmUtil.jvmArgs(counters) + "] " +
                           MonitoredVmUtil.isAttachable(counters));
        counters.detach();
        connect(VirtualMachine.attach(arguments[0]).startLocalManagementAgent(), Map.of());
    }

    static void connect(String address, Map<String, ?> environment) throws Exception {
        try (JMXConnector connector = JMXConnectorFactory.connect(new JMXServiceURL(address), environment)) {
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
