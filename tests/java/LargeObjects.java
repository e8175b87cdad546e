// flags: -Xmx128m

import static support.Hot.mix;
import static support.Show.show;

/**
 * Arrays larger than a region come zeroed and are reclaimed, and neither a long list nor a wide array overflows a
 * trace.
 */
public class LargeObjects {
    record Link(Link next, int value) {}

    static void sizes() {
        long dirty = 0, digest = 0;
        long[][] kept = new long[3][];
        for (int round = 0; round < 60; round++) {
            long[] block = new long[(1 << 13 + round % 9) + round % 5 - 3];
            for (int i = block.length - 1; i >= 0; i -= 509) dirty |= block[i];
            for (int i = block.length - 1; i >= 0; i -= 509) block[i] = round;
            kept[round % 3] = block;
            for (long[] old : kept) digest = mix(digest, old == null ? 0 : old[old.length - 1]);
        }
        show("sizes", dirty, digest);
    }

    static void wide() {
        Object[] wide = new Object[1_000_000];
        for (int i = 0; i < 600_000; i++) wide[(int)(i * 7919L % 200_000) * 5] = new int[] {i, 0, 0, 0, 0, 0, 0, 0, 0};
        System.gc();
        long digest = 0;
        for (Object element : wide.clone()) digest += element == null ? 0 : ((int[])element)[0];
        show("wide", digest);
    }

    static void deep() {
        Link list = null;
        for (int i = 0; i < 500_000; i++) list = new Link(list, i);
        System.gc();
        long total = 0;
        for (; list != null; list = list.next) total += list.value;
        show("deep", total);
    }

    public static void main(String[] args) {
        sizes();
        wide();
        deep();
        for (int i = 0; i < 3; i++) show("most of the heap", new byte[80 << 20].length);
    }
}
