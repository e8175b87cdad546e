import static support.Show.show;

import java.util.BitSet;
import java.util.IdentityHashMap;
import java.util.Map;
import support.Hot;

/** An identity hash is well spread, and survives ageing, compaction, locking and waiting. */
public class IdentityHashes {
    static volatile Object garbage;

    static int changed(Object[] objects, int[] hashes) {
        int count = 0;
        for (int i = 0; i < objects.length; i++) count += System.identityHashCode(objects[i]) == hashes[i] ? 0 : 1;
        return count;
    }

    public static void main(String[] args) throws Exception {
        Object[] objects = new Object[Hot.CALLS];
        int[] hashes = new int[objects.length];
        Map<Object, Integer> places = new IdentityHashMap<>();
        for (int i = 0; i < objects.length; i++) {
            objects[i] = i % 3 == 0 ? new Object() : i % 3 == 1 ? new byte[i % 50] : new Object[] {objects[i - 1]};
            if (i % 2 == 0) hashes[i] = objects[i].hashCode();
            synchronized (objects[i]) {
                if (i % 1000 < 2) objects[i].wait(0, 1);
                if (i % 2 == 1) hashes[i] = objects[i].hashCode();
            }
            places.put(objects[i], i);
        }
        for (int i = 0; i < 100_000; i++) garbage = new long[100];
        show("after young collections", changed(objects, hashes));
        synchronized (objects[1]) {
            System.gc();
            show("after a full one", changed(objects, hashes), Thread.holdsLock(objects[1]), places.get(objects[777]));
        }
        BitSet buckets = new BitSet();
        int negative = 0, shared = 0;
        for (int i = 1; i < objects.length; i += 3) {
            buckets.set(hashes[i] & 255);
            negative += hashes[i] < 0 ? 1 : 0;
            shared += ((byte[])objects[i]).clone().hashCode() == hashes[i] ? 1 : 0;
        }
        show("spread", buckets.cardinality(), negative, "clones have their own", shared < 3,
             System.identityHashCode(null));
    }
}
