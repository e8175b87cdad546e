import support.Hot;

/** A load stays behind the test that makes it safe, even when its base is the same on every trip. */
public class LoopInvariants {
    static class Cell {
        Object content;
    }

    static final class Named {
        String name = "named";
    }

    static final class Numbers {
        int first = -1, second = -1;
    }

    // The classes share their offsets, so reading Numbers as Named would give a reference that is all ones.
    static int behindField(Cell cell, int count) {
        int sum = 0;
        for (int i = 0; i < count; i++) sum += cell.content instanceof Named named ? named.name.length() + i : 1;
        return sum;
    }

    static int behindArray(Object[] array, int count) {
        int sum = 0;
        for (int i = 0; i < count; i++) {
            if (array[0] == null) break;
            sum += array instanceof Named[] names ? names[0].name.length() + i : 1;
        }
        return sum;
    }

    static int behindChoice(Object first, Object second, boolean wantsFirst, int count) {
        int sum = 0;
        for (int i = 0; i < count; i++)
            if (first instanceof Named a && second instanceof Named b) sum += (wantsFirst ? a : b).name.length() + i;
        return sum;
    }

    static int behindBound(int[] array, int index, int divisor, int count) {
        int sum = 0;
        for (int i = 0; i < count; i++) {
            if (index < array.length) sum += array[index] + i;
            if (divisor != 0) sum += count / divisor;
        }
        return sum;
    }

    public static void main(String[] args) throws Throwable {
        Object[][] arrays = {new Named[] {new Named()}, new Numbers[] {new Numbers()}};
        Hot.repeat("invariants", 10, () -> {
            long digest = 0;
            Cell cell = new Cell();
            for (int i = 0; i < Hot.CALLS; i++) {
                cell.content = arrays[i & 1][0];
                digest = Hot.mix(digest, behindField(cell, 20));
                digest = Hot.mix(digest, behindArray(arrays[i & 1], 20));
                digest = Hot.mix(digest, behindChoice(cell.content, arrays[i >> 1 & 1][0], i % 3 == 0, 20));
                digest = Hot.mix(digest, behindBound(new int[] {i}, (i & 1) << 30, i % 3, 20));
            }
            return digest;
        });
    }
}
