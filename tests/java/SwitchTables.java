import support.Hot;

/** Switches that only choose among constants, or constants to combine with a value, wholly or for common cases. */
public class SwitchTables {
    static int effects;

    static int ints(int key) {
        return switch (key) {
            case -2, 5 -> 31;
            case -1 -> Integer.MIN_VALUE;
            case 0 -> -1;
            case 1, 2 -> 0;
            case 4 -> 30;
            case 6 -> 28;
            default -> 7;
        };
    }

    static long several(int key, long same) {
        long wide, kept = same;
        float single = 2;
        double precise;
        switch (key) {
        case 0 -> {
            wide = Long.MIN_VALUE;
            precise = -0.0;
        }
        case 1 -> {
            wide = -1;
            single = -0.5f;
            precise = Double.NaN;
        }
        case 2 -> {
            wide = 1L << 32;
            precise = 1e300;
        }
        case 3 -> {
            wide = 3;
            single = Float.MIN_VALUE;
            precise = 3;
        }
        case 4 -> {
            wide = 4;
            precise = 4;
        }
        case 5 -> {
            wide = 5;
            precise = 0.1;
        }
        case 6 -> {
            wide = 6;
            precise = 6;
            kept = 0;
        }
        default -> {
            wide = 7;
            precise = 7;
        }
        }
        return Hot.mix(Hot.mix(wide + kept, single), precise);
    }

    // One case has an effect, one a value that is no constant, and one does not run until late.
    @SuppressWarnings("fallthrough")
    static int mixed(int key, int other) {
        switch (key) {
        case 0:
            return 10;
        case 1:
            return 11;
        case 2:
            effects++;
        case 3:
            return 13;
        case 4:
            return other;
        case 5:
            return 15;
        case 6:
            return 16;
        case 7:
            return 17;
        case 8:
            return 18;
        case 9:
            return 19;
        case 10:
            return 20;
        case 11:
            return 21;
        case 12:
            return 22;
        default:
            throw new IllegalArgumentException();
        }
    }

    // The key has few values, and the default is common.
    static long steps(int key, int sum, long product, int mask, long bits) {
        switch (key & 7) {
        case 0 -> {
            sum += 3;
            product *= 5;
            mask &= 0xff0;
        }
        case 1 -> {
            sum -= Integer.MIN_VALUE;
            bits ^= 1L << 40;
        }
        case 2 -> {
            product *= -1_000_000_000_007L;
            mask &= -7;
            bits ^= -1;
        }
        case 5 -> {
            sum--;
            bits ^= 9;
        }
        default -> sum += 11;
        }
        return Hot.mix(Hot.mix(Hot.mix(product, sum), mask), bits);
    }

    // Steps of another sort, on another value, in a row, and shared by two cases.
    @SuppressWarnings("fallthrough")
    static int unlikeSteps(int key, int value, int other) {
        switch (key) {
        case 0, 7, 8, 9, 10, 11, 12, 13, 14, 15:
            return value | 1;
        case 1:
            return value ^ 2;
        case 2:
            return other | 4;
        case 3:
            return value * 3 | 8;
        case 4:
            value |= 16;
        case 5:
            return value | 32;
        case 6, 16, 17, 18, 19, 20, 21, 22, 23:
            return value;
        case 24, 25, 26, 27, 28, 29, 30:
            return value | 64;
        default:
            return 5;
        }
    }

    public static void main(String[] arguments) {
        long digest = 0;
        for (int n = 0; n < 2 * Hot.CALLS; n++) {
            digest = Hot.mix(Hot.mix(digest, ints(n % 11 - 3)), several(n % 8, digest));
            digest = Hot.mix(digest, mixed(n % 13 == 8 && n < 1.9 * Hot.CALLS ? 0 : n % 13, n));
            digest = Hot.mix(digest, steps(n * 5, (int)digest, digest >> 3, n, digest));
            digest = Hot.mix(digest, unlikeSteps(n % 32, (int)digest, n));
        }
        System.out.println(digest + " " + effects);
    }
}
