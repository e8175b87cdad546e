// flags: -Xmx48m

import static support.Hot.mix;
import static support.Show.show;

import java.lang.reflect.Array;
import java.util.Random;
import java.util.concurrent.atomic.AtomicReferenceArray;

/** A graph is rewired while it ages, so old objects point to young ones through every kind of store. */
public class Generations {
    static final class Node {
        final long stamp;
        final byte[] padding;
        Node left;
        volatile Node right;

        Node(long stamp, int size) {
            this.stamp = stamp;
            padding = new byte[size];
            if (size > 0) padding[size - 1] = (byte)stamp;
        }

        long digest() {
            if (padding.length > 0 && padding[padding.length - 1] != (byte)stamp)
                throw new AssertionError("node " + stamp);
            return stamp * 31 + padding.length;
        }
    }

    static final int SLOTS = 20_000;
    static Node inStatic;

    static long digest(Node node) {
        return node == null ? 0
                            : mix(mix(node.digest(), node.left == null ? 0 : node.left.digest()),
                                  node.right == null ? 0 : node.right.digest());
    }

    public static void main(String[] args) {
        Random random = new Random(3);
        Node[] table = new Node[SLOTS];
        AtomicReferenceArray<Node> atomics = new AtomicReferenceArray<>(1000);
        for (int i = 0; i < SLOTS; i++) table[i] = new Node(i, i % 40);
        for (int round = 0; round < 8; round++) {
            for (int i = 0; i < 40_000; i++) {
                Node fresh = new Node(random.nextLong(), random.nextInt(700));
                int slot = random.nextInt(SLOTS - 4);
                switch (random.nextInt(128)) {
                case 0 -> table[slot] = fresh;
                case 1 -> table[slot].left = fresh;
                case 2 -> table[slot].right = fresh;
                case 3 -> inStatic = fresh;
                case 4 -> System.arraycopy(new Node[] {fresh, table[i % SLOTS], fresh}, 0, table, slot, 3);
                case 5 -> atomics.compareAndSet(slot % 1000, atomics.get(slot % 1000), fresh);
                case 6 -> atomics.getAndSet(slot % 1000, fresh);
                case 7 -> Array.set(table, slot, fresh);
                default -> {
                }
                }
            }
            if (round == 2) table = table.clone();
            if (round % 4 == 0) System.gc();
            long digest = digest(inStatic);
            for (Node node : table) digest = mix(digest, digest(node));
            for (int i = 0; i < atomics.length(); i++) digest = mix(digest, digest(atomics.get(i)));
            show("round " + round, digest);
        }
    }
}
