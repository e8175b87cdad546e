// flags: -Xmx40m

import static support.Show.show;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReferenceArray;

/** Threads build trees and trade them through shared slots, while each other's collections interrupt them. */
public class ThreadedAllocation {
    record Tree(Tree left, Tree right, long[] leaf) {
        static Tree grow(int depth) {
            return depth == 0 ? new Tree(null, null, new long[] {1, 2, 3})
                              : new Tree(grow(depth - 1), grow(depth - 1), null);
        }

        long weigh() { return leaf != null ? leaf[0] + leaf[2] : left.weigh() + right.weigh(); }
    }

    public static void main(String[] args) throws Exception {
        AtomicReferenceArray<Tree> slots = new AtomicReferenceArray<>(101);
        AtomicLong weight = new AtomicLong();
        List<Thread> threads = new ArrayList<>();
        for (int t = 0; t < 6; t++) {
            int stride = t + 1;
            threads.add(Thread.ofPlatform().start(() -> {
                for (int i = 0; i < 900; i++) {
                    Tree old = slots.getAndSet(i * stride % slots.length(), Tree.grow(i % 11));
                    if (old != null) weight.addAndGet(old.weigh());
                }
            }));
        }
        for (Thread thread : threads) thread.join();
        for (int i = 0; i < slots.length(); i++) weight.addAndGet(slots.get(i).weigh());
        show("weight", weight);
    }
}
