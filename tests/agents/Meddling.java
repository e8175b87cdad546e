// A debugger that keeps stopping a program to read its frames, write back what it has read, step, and set breakpoints.
// The program's output must not change. The arguments are the command that runs it, less the agent.
import com.sun.jdi.*;
import com.sun.jdi.connect.Connector;
import com.sun.jdi.connect.ListeningConnector;
import com.sun.jdi.event.EventSet;
import com.sun.jdi.event.LocatableEvent;
import com.sun.jdi.event.ThreadStartEvent;
import com.sun.jdi.request.*;
import java.util.*;

public class Meddling {
    static final Random random = new Random(1);
    static final Set<ThreadReference> virtualThreads = new LinkedHashSet<>();
    static int values, stops;

    static void rewrite(ThreadReference thread) {
        try {
            thread.ownedMonitorsAndFrames();
            for (StackFrame frame : thread.frames(0, Math.min(8, thread.frameCount()))) {
                if (frame.location().method().isNative() || frame.location().lineNumber() < 0) continue;
                frame.thisObject();
                for (var entry : frame.getValues(frame.visibleVariables()).entrySet()) {
                    values++;
                    if (!thread.isVirtual() && random.nextInt(8) == 0) frame.setValue(entry.getKey(), entry.getValue());
                }
            }
        } catch (IncompatibleThreadStateException | AbsentInformationException | ClassNotLoadedException |
                 InvalidTypeException | IllegalThreadStateException | ObjectCollectedException |
                 InvalidStackFrameException | OpaqueFrameException passing) {
            // The thread has ended, or the frame cannot be read.
        }
    }

    static void request(EventRequestManager requests, ThreadReference thread) throws Exception {
        if (thread.status() <= 0 || thread.frameCount() < 2) return;
        Location place = thread.frame(random.nextInt(2)).location();
        EventRequest request = random.nextBoolean() || place.method().isNative()
                                   ? requests.createStepRequest(thread, StepRequest.STEP_MIN, 1 + random.nextInt(3))
                                   : requests.createBreakpointRequest(place);
        request.enable();
    }

    static void meddle(VirtualMachine vm) throws Exception {
        EventRequestManager requests = vm.eventRequestManager();
        ThreadStartRequest starts = requests.createThreadStartRequest();
        starts.setSuspendPolicy(EventRequest.SUSPEND_NONE);
        starts.enable();
        for (;;) {
            long until = System.currentTimeMillis() + 20;
            for (EventSet events; System.currentTimeMillis() < until && (events = vm.eventQueue().remove(5)) != null;
                 events.resume()) {
                for (var event : events) {
                    if (event instanceof ThreadStartEvent start && virtualThreads.size() < 4)
                        virtualThreads.add(start.thread());
                    if (!(event instanceof LocatableEvent stop)) continue;
                    stops++;
                    rewrite(stop.thread());
                    requests.deleteEventRequest(event.request());
                }
            }
            Thread.sleep(3);
            vm.suspend();
            requests.deleteEventRequests(List.copyOf(requests.stepRequests()));
            requests.deleteAllBreakpoints();
            try {
                virtualThreads.removeIf(each
                                        -> each.isCollected() || !each.isVirtual() ||
                                               each.status() == ThreadReference.THREAD_STATUS_ZOMBIE);
                List<ThreadReference> threads = new ArrayList<>(vm.allThreads());
                threads.addAll(virtualThreads);
                threads.removeIf(each
                                 -> each.status() != ThreadReference.THREAD_STATUS_RUNNING && !each.isVirtual() &&
                                        random.nextInt(4) > 0);
                threads = threads.subList(0, Math.min(12, threads.size()));
                threads.forEach(Meddling::rewrite);
                if (!threads.isEmpty()) request(requests, threads.get(random.nextInt(threads.size())));
            } catch (IncompatibleThreadStateException | IllegalThreadStateException | ObjectCollectedException |
                     InvalidStackFrameException passing) {
                // A thread has ended.
            }
            vm.resume();
        }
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
        List<String> command = new ArrayList<>(List.of(args));
        command.add(1, "-agentlib:jdwp=transport=dt_socket,address=127.0.0.1:" +
                           connector.startListening(settings).replaceAll(".*:", ""));
        Process process = new ProcessBuilder(command).inheritIO().start();
        try {
            meddle(connector.accept(settings));
        } catch (VMDisconnectedException ended) {
            System.err.println(values + " values read, " + stops + " stops");
            System.exit(process.waitFor());
        } finally {
            process.destroyForcibly();
        }
    }
}
