import static support.Hot.mix;
import static support.Show.show;

import support.Hot;

/** More live values of each kind than registers, across calls, divisions, shifts, allocations and collections. */
public class RegisterPressure {
    static long integers(int seed, int turns) {
        int a = seed, b = seed * 3, c = ~seed, d = 4, e = 5, f = 6, g = 7, h = 8, i = 9;
        long j = seed, k = -11, l = 12, m = 1L << 40, n = 14, o = 15, p = 16, q = 17, r = 18;
        for (int turn = 0; turn < turns; turn++) {
            int first = a;
            a = b;
            b = c;
            c = d;
            d = first;
            e += a / (f | 1) + a;
            f ^= g << h;
            g -= h % (i | 1);
            h += (byte)i + (int)(j >>> e);
            i = i * 31 + (short)c;
            j += k / (l | 1);
            long second = k;
            k = l;
            l = second;
            if ((turn + seed & 3) == 0)
                m = mix(m, Long.toString(n).length());
            else
                n += m >> b;
            o += Math.multiplyHigh(p, q);
            p = p * r + d;
            q ^= Long.rotateLeft(r, g);
            r += new int[] {a, e, i}[turn % 3];
        }
        return mix(mix(mix(a + 3 * b + 5 * c + 7 * d, e ^ f * g), h - i + j * k - l), m + n * o ^ p - q * r);
    }

    static double reals(double seed, int turns) {
        double a = seed, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7, h = 8, i = 9, j = 10, k = 11, l = 12;
        float m = (float)seed, n = 14, o = 15, p = 16, q = 17, r = 18, s = 19, t = 20;
        for (int turn = 0; turn < turns; turn++) {
            double first = a;
            a = b;
            b = c;
            c = first;
            d = e - d;
            e = f / (e + 30);
            f += g % 7;
            g = h * 0.5 - a;
            h += i - m;
            i = Math.sqrt(Math.abs(j));
            j -= k;
            k = l + t;
            l = -l + b;
            float second = m;
            m = n;
            n = second;
            if (turn == 2) o += StrictMath.max(p, q) % 5f;
            p = q - p;
            q += (float)c;
            r = s / (Math.abs(r) + 1);
            s += (int)d;
            t = t * 0.5f + o;
        }
        return a + 2 * b + 3 * c + d + e + f + g + h + i + j + k + l + m - n + o + p + q + r + s + t;
    }

    record Box(int value, Box inner) {}

    static long references(int seed) {
        Box a = new Box(seed, null), b = new Box(1, a), c = new Box(2, b), d = new Box(3, c), e = new Box(4, d);
        Box f = new Box(5, e), g = new Box(6, f), h = new Box(7, g), i = new Box(8, h), j = new Box(9, i);
        Box k = new Box(10, j), l = new Box(11, k), m = new Box(12, l), n = new Box(13, m), o = new Box(14, n);
        int[] cells = {seed, 2, 3, 4};
        long total = 0;
        for (int turn = 0; turn < cells.length; turn++) {
            escaped = o;
            Box first = a;
            a = b;
            b = c;
            c = d;
            d = e;
            e = f;
            f = g;
            g = h;
            h = i;
            i = j;
            j = k;
            k = l;
            l = m;
            m = n;
            n = o;
            o = new Box(cells[turn], first);
            if (seed % 4000 == turn) System.gc();
            total = total * 31 + cells[turn] + a.value + h.inner.value;
        }
        return total + a.value + b.value * c.value + d.value * e.value + f.value * g.value + h.value * i.value +
            j.value * k.value + l.inner.value * m.value + n.value * o.value;
    }

    static Box escaped;

    public static void main(String[] args) {
        long[] digests = new long[3];
        for (int n = 0; n < Hot.CALLS; n++) {
            digests[0] = mix(digests[0], integers(n, n % 9));
            digests[1] = mix(digests[1], reals(n, n % 7));
            digests[2] = mix(digests[2], references(n));
        }
        show("digests", digests, integers(1, 100_000));
    }
}
