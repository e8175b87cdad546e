import static support.Show.show;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;
import java.lang.invoke.SwitchPoint;
import java.lang.invoke.VolatileCallSite;
import support.Hot;

/** Compiled code that has folded a call site's target follows it when it changes, in this thread and in others. */
public class CallSites {
    static final MutableCallSite MUTABLE = new MutableCallSite(constant(1));
    static final VolatileCallSite VOLATILE = new VolatileCallSite(constant(10));
    static final SwitchPoint SWITCH = new SwitchPoint();
    static final MethodHandle FIRST = MUTABLE.dynamicInvoker(), SECOND = VOLATILE.dynamicInvoker();
    static final MethodHandle THIRD = SWITCH.guardWithTest(constant(100), constant(200));
    static volatile int laps;

    static MethodHandle constant(int value) { return MethodHandles.constant(int.class, value); }

    static int total() throws Throwable {
        return (int)FIRST.invokeExact() + (int)SECOND.invokeExact() + (int)THIRD.invokeExact();
    }

    static long run(Runnable change) throws Throwable {
        long sum = 0;
        for (int i = 0; i < Hot.CALLS * 2; i++) {
            if (i == Hot.CALLS * 2 - 100) change.run();
            sum += total();
        }
        return sum;
    }

    public static void main(String[] args) throws Throwable {
        show("mutable", run(() -> MUTABLE.setTarget(constant(2))));
        show("volatile", run(() -> VOLATILE.setTarget(constant(20))));
        show("switch point", run(() -> SwitchPoint.invalidateAll(new SwitchPoint[] {SWITCH})));
        Thread spinner = Thread.ofPlatform().start(() -> {
            try {
                while (total() != 0) laps = Math.min(laps + 1, Hot.CALLS * 5);
            } catch (Throwable e) {
                throw new AssertionError(e);
            }
        });
        while (laps < Hot.CALLS * 5) Thread.sleep(1);
        MUTABLE.setTarget(constant(-220));
        MutableCallSite.syncAll(new MutableCallSite[] {MUTABLE});
        spinner.join();
        show("the other thread", "stopped");
    }
}
