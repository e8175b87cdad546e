// flags: --add-opens java.base/java.lang=ALL-UNNAMED
// flags: --add-opens java.base/java.lang=ALL-UNNAMED -XX:-CompactStrings
// flags: --add-opens java.base/java.lang=ALL-UNNAMED -XX:ObjectAlignmentInBytes=32

import static support.Show.show;

import java.lang.reflect.Field;
import java.util.function.Supplier;

/** The flags that change how much memory an object takes. */
public class ObjectLayouts {
    static class Small {
        int first;
    }

    static final class Larger extends Small {
        long second;
    }

    static long used() {
        System.gc();
        return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
    }

    /** To the nearest eight bytes. */
    static long sizeOf(Supplier<Object> maker) {
        Object[] kept = new Object[400_000];
        long before = used();
        for (int i = 0; i < kept.length; i++) kept[i] = maker.get();
        long size = Math.round((used() - before) / 8.0 / kept.length) * 8;
        java.lang.ref.Reference.reachabilityFence(kept);
        return size;
    }

    public static void main(String[] args) throws Exception {
        show("sizes", sizeOf(Object::new), sizeOf(Small::new), sizeOf(Larger::new), sizeOf(() -> new byte[21]));
        Field value = String.class.getDeclaredField("value");
        value.setAccessible(true);
        for (String text : new String[] {"literal", "caf\u00e9", "\u20ac", "n" + args.length, Small.class.getName()})
            show("string", ((byte[])value.get(text)).length, text.hashCode(),
                 new String(text.toCharArray()).intern() == text.intern());
    }
}
