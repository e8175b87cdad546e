import static support.Hot.mix;
import static support.Show.show;

import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import support.Hot;

/** Objects that rarely escape keep their identity, their fields and their locks when they do. */
public class Escapes {
    static final class Point {
        int x;
        long y;
        Object tag;

        Point(int x, long y) {
            this.x = x;
            this.y = y;
        }

        synchronized Point plus(Point other) { return new Point(x + other.x, y + other.y); }
    }

    static Point kept;

    static long rarely(int n) {
        Point point = new Point(n, -n);
        point.tag = new int[] {n, 2};
        if (n % 15_000 == 14_999) kept = point;
        point.x++;
        if (kept != null) kept.y += 1000;
        return point.x + point.y + (kept == point ? ((int[])kept.tag)[0] : 0);
    }

    static long merged(int n) {
        Point a = new Point(1, n), b = new Point(2, n);
        Point chosen = n % 3 == 0 ? a : n % 3 == 1 ? b : new Point(3, 0);
        chosen.x += 10;
        return a.x * 10_000 + b.x * 100 + chosen.x + (chosen == a ? 1 : 2);
    }

    static long carried(int n) {
        Point total = new Point(0, 0), previous = null;
        for (int i = 0; i < n % 6; i++) {
            previous = total;
            total = total.plus(new Point(i, n));
        }
        return total.x + total.y + (previous == null ? -1 : previous.y);
    }

    static long boxes(int n) {
        Integer small = n & 127, again = n & 127;
        Long wide = (long)n;
        Character letter = (char)(n & 63);
        return mix(mix(wide + small, small == again), letter == Character.valueOf((char)(n & 63)));
    }

    static long hashed(int n) {
        Point point = new Point(n, n);
        int hash = point.hashCode();
        synchronized (point) { return hash == System.identityHashCode(point) ? point.x : -1; }
    }

    static long iterated(List<Integer> numbers, int n) {
        long total = 0;
        for (int number : numbers) total += number * n;
        return total + new StringBuilder().append(n).append('x').length();
    }

    /** A fence on an object that is never allocated keeps what it leads to, here through a circle. */
    static long fenced(int n) {
        Object payload = new int[1];
        WeakReference<Object> watcher = new WeakReference<>(payload);
        Point outer = new Point(n, 1), inner = new Point(n, 2), circle = new Point(n, 3);
        outer.tag = inner;
        inner.tag = payload;
        circle.tag = circle;
        if (n % 9000 == 0) System.gc();
        boolean isKept = !watcher.refersTo(null);
        Reference.reachabilityFence(outer);
        Reference.reachabilityFence(circle);
        return isKept ? 1 : 0;
    }

    public static void main(String[] args) {
        List<Integer> numbers = new ArrayList<>(List.of(1, 200, 30_000));
        long[] digests = new long[7];
        for (int n = 0; n < Hot.CALLS * 2; n++) {
            long[] results = {rarely(n), merged(n), carried(n), boxes(n), hashed(n), iterated(numbers, n), fenced(n)};
            for (int i = 0; i < results.length; i++) digests[i] = mix(digests[i], results[i]);
        }
        show("digests", digests, kept.x, kept.y);
    }
}
