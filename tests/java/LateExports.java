// flags: --add-opens java.base/java.lang=ALL-UNNAMED
// javac: --add-exports java.base/jdk.internal.misc=ALL-UNNAMED

import static support.Show.attemptKind;

import java.lang.reflect.Method;
import jdk.internal.misc.VM;
import support.Hot;

/** A reference that would fail now, but not by the time that it runs, is not spoilt by a look at stored code. */
public class LateExports {
    static int level(boolean asks) { return asks ? VM.initLevel() : 0; }

    static int sum(int calls, boolean asks) {
        int sum = 0;
        for (int i = 0; i < calls; i++) sum += level(asks);
        return sum;
    }

    public static void main(String[] args) throws Exception {
        attemptKind("before the export", () -> sum(40, false));
        Method export = Module.class.getDeclaredMethod("implAddExportsToAllUnnamed", String.class);
        export.setAccessible(true);
        export.invoke(Object.class.getModule(), "jdk.internal.misc");
        attemptKind("after it", () -> sum(Hot.CALLS, true));
    }
}
