// flags:
// flags: -XX:UseAVX=0
import static support.Hot.mix;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import support.Hot;

/** Comparisons, searches, copies and fills at every short length, where each has several ways. */
public class ShortRanges {
    static final String TEXT = "abaabbabcabca\u00e9bcdabcdeabcdefabcdefgabcdefghabcdefghiabcdefghij0123456789";
    static final Object[] old = new Object[600];
    static Object kept;

    static long compare(String first, String second, byte[] bytes, byte[] others, int from, int count) {
        long digest = mix(first.compareTo(second), first.equals(second));
        digest = mix(mix(digest, first.startsWith(second)), first.endsWith(second));
        digest = mix(mix(digest, first.startsWith("abaabb")), first.startsWith("baabbabcabc", 1));
        digest = mix(mix(digest, first.endsWith("c")), first.startsWith(""));
        digest = mix(digest, first.regionMatches(from, second, from, count));
        digest = mix(mix(digest, Arrays.mismatch(bytes, others)), Arrays.compareUnsigned(bytes, others));
        return mix(digest, Arrays.mismatch(bytes, from, from + count, others, from, from + count));
    }

    static long equal(byte[] bytes, byte[] otherBytes, char[] chars, char[] otherChars) {
        int[] ints = new int[chars.length], otherInts = new int[otherChars.length];
        for (int i = 0; i < ints.length; i++) ints[i] = chars[i] << 24;
        for (int i = 0; i < otherInts.length; i++) otherInts[i] = otherChars[i] << 24;
        if (ints.length % 4 == 0) System.identityHashCode(ints); // the headers then differ
        if (ints.length % 2 == 1) System.identityHashCode(chars);
        long digest = mix(mix(0, Arrays.equals(bytes, otherBytes)), Arrays.equals(chars, otherChars));
        return mix(mix(mix(digest, Arrays.equals(ints, otherInts)), Arrays.equals(ints, ints)), Arrays.hashCode(ints));
    }

    static long comparisons() {
        long digest = 0;
        for (int length = 0; length <= 70; length++) {
            String text = TEXT.substring(0, length);
            byte[] bytes = new byte[length];
            for (int i = 0; i < length; i++) bytes[i] = (byte)text.charAt(i);
            for (int place = 0; place <= length; place++) {
                char[] letters = text.toCharArray();
                byte[] others = bytes.clone();
                if (place < length) {
                    letters[place] ^= (char)(1 << place % 8);
                    others[place] = (byte)letters[place];
                }
                int from = length % 5 * place / 8, count = length - from - (length - from) / 7;
                digest = mix(digest, compare(text, new String(letters), bytes, others, from, count));
                digest = mix(digest, compare(text, text.substring(0, place), bytes, bytes.clone(), place, 0));
                digest = mix(digest, text.endsWith(text.substring(place)));
                digest = mix(digest, Arrays.mismatch(text.toCharArray(), letters));
                digest = mix(digest, equal(bytes, others, text.toCharArray(), letters));
            }
        }
        return digest;
    }

    static long searches(String all) {
        long digest = 0;
        for (int length = 0; length <= 70; length++) {
            String text = all.substring(0, length), copy = new String(text.toCharArray());
            for (int start = 0; start <= length; start++) {
                String wanted = all.substring(start, Math.min(all.length(), start + 1 + (start + length) % 37));
                digest = mix(mix(digest, text.indexOf(wanted)), text.indexOf(wanted, start - 2));
                digest = mix(mix(digest, text.indexOf("aXc", start)), text.indexOf("\0\0"));
                digest = mix(mix(digest, text.indexOf(all.charAt(start), start / 3)), text.indexOf(0));
                digest = mix(digest, text.indexOf("ab", Integer.MAX_VALUE - start));
                digest = mix(digest, text.indexOf(wanted, start / 2, Math.min(length, start + 5)));
                digest = mix(mix(digest, text.compareTo(text.substring(0, start) + '\u0161')), text.equals(copy));
            }
        }
        return digest;
    }

    static long convert(int length, int place) {
        char[] chars = new char[length], around = new char[length + 4];
        for (int i = 0; i < length; i++) chars[i] = (char)(i * 7 % 128);
        if (place < length) chars[place] = "\u0080\u00ff\u0100\u8001".charAt(place % 4);
        String text = new String(chars);
        Arrays.fill(around, '-');
        text.getChars(0, length, around, 2);
        byte[] bytes = text.getBytes(StandardCharsets.UTF_8), ascii = new byte[length + 4];
        Arrays.fill(ascii, (byte)'-');
        ByteBuffer out = ByteBuffer.wrap(ascii).position(1);
        StandardCharsets.US_ASCII.newEncoder().encode(CharBuffer.wrap(chars), out, true);
        short[] shorts = new short[length];
        for (int i = 0; i < length; i++) shorts[i] = (short)(chars[i] * 999);
        long digest = mix(mix(text.hashCode(), Arrays.hashCode(around)), Arrays.hashCode(bytes));
        digest = mix(mix(digest, new String(bytes, StandardCharsets.UTF_8)), Arrays.hashCode(shorts));
        return mix(mix(digest, out.position()), Arrays.hashCode(ascii));
    }

    static long conversions() {
        long digest = 0;
        for (int length = 0; length <= 262; length++)
            for (int place = length; place >= 0; place -= 1 + length / 6) digest = mix(digest, convert(length, place));
        return digest;
    }

    static long copy(int from, int to, int count) {
        char[] chars = TEXT.toCharArray();
        int[] ints = new int[70];
        long[] longs = new long[70];
        byte[] bytes = new byte[70];
        for (int i = 0; i < 70; i++) longs[i] = ints[i] = bytes[i] = (byte)(i * 37);
        System.arraycopy(bytes, from, bytes, to, count);
        System.arraycopy(chars, from, chars, to, count);
        System.arraycopy(ints, from, ints, to, count);
        System.arraycopy(longs, from, longs, to, count);
        System.arraycopy(bytes, to, bytes, from, 8);
        System.arraycopy(ints, to, ints, from, 5);
        System.arraycopy(longs, from, longs, to, 2);
        System.arraycopy(chars, from, chars, to, 0);
        float[] floats = {Float.intBitsToFloat(0x7fc00000 + count), -0f, 0};
        System.arraycopy(floats, 0, floats, 1, 2);
        boolean[] flags = {count > 9, true, false};
        System.arraycopy(flags, 0, flags, 1, 2);
        long digest = mix(mix(Arrays.hashCode(bytes), Arrays.hashCode(chars)), Arrays.hashCode(ints));
        digest = mix(mix(digest, Arrays.hashCode(longs)), Arrays.hashCode(flags));
        return mix(mix(digest, Float.floatToRawIntBits(floats[1])), floats[2]);
    }

    static long copies() {
        long digest = 0;
        for (int count = 0; count <= 66; count++)
            for (int from = 0; from < 5; from++)
                for (int to = 0; to < 5; to++) digest = mix(digest, copy(from, to, count));
        return digest;
    }

    static long copyThree(int[] source, int from, int[] target, int to) {
        try {
            System.arraycopy(source, from, target, to, 3);
            return Arrays.hashCode(target);
        } catch (IndexOutOfBoundsException | NullPointerException e) {
            return mix(Arrays.hashCode(target), e.getClass().getName());
        }
    }

    // Only the old array keeps its new elements through the collections that follow.
    static long references() {
        long digest = 0;
        CharSequence[] typed = new CharSequence[40];
        for (int count = 0; count <= 36; count++) {
            Object[] mixed = new Object[count];
            for (int i = 0; i < count; i++) mixed[i] = i % 5 == 2 ? null : i % 7 < 5 ? "s" + i : new StringBuilder("b");
            if (count % 3 == 1) mixed[count / 2] = count;
            Arrays.fill(typed, "unset");
            Arrays.fill(typed, 2, 5, null);
            try {
                System.arraycopy(mixed, 0, typed, count % 4, count);
            } catch (ArrayStoreException e) {
                digest++;
            }
            Arrays.fill(old, 100, 200, null);
            Arrays.fill(old, 110, 110 + count, "filled" + count);
            System.arraycopy(mixed, 0, old, 150, count);
            kept = new byte[20_000];
            digest = mix(mix(digest, Arrays.toString(typed)), Arrays.toString(Arrays.copyOfRange(old, 108, 190)));
        }
        return digest;
    }

    static long arithmetic() {
        double[] values = {0,
                           -0.0,
                           1,
                           -1,
                           2.25,
                           7,
                           -65521,
                           0.1,
                           1e15 + 3,
                           0x1p53,
                           1e300,
                           Double.MIN_VALUE,
                           Double.NaN,
                           Double.POSITIVE_INFINITY,
                           Double.NEGATIVE_INFINITY};
        long digest = 0;
        for (double x : values)
            for (double y : values) digest = mix(mix(mix(digest, x % y), (float)x % (float)y), Math.pow(y, 0.5));
        return digest;
    }

    /** One byte differs, at each place in turn. Different objects follow the two arrays. */
    static long equalInLoop() {
        long digest = 0;
        for (int length = 0; length <= 70; length++) {
            byte[] first = Arrays.copyOf(TEXT.getBytes(StandardCharsets.ISO_8859_1), length);
            kept = new int[] {length};
            byte[] second = first.clone();
            for (int place = 0; place <= length; place++) {
                if (place < length) second[place] ^= (byte)0x80;
                digest = mix(digest, Arrays.equals(first, second));
                if (place < length) second[place] = first[place];
            }
        }
        return digest;
    }

    public static void main(String[] args) throws Throwable {
        Hot.repeat("comparisons", 6, ShortRanges::comparisons);
        System.out.println(equal(null, new byte[0], new char[1], new char[2]));
        System.out.println(equal(null, null, new char[0], new char[0]));
        Hot.repeat("equal in a loop", 60, ShortRanges::equalInLoop);
        Hot.repeat("searches", 4, () -> searches(TEXT));
        Hot.repeat("wide searches", 4, () -> searches(TEXT.replace('c', '\u0161')));
        Hot.repeat("conversions", 5, ShortRanges::conversions);
        Hot.repeat("copies", 6, ShortRanges::copies);
        Hot.repeat("references", 100, ShortRanges::references);
        Hot.repeat("arithmetic", 300, ShortRanges::arithmetic);
        int[] source = {1, 2, 3, 4};
        long digest = 0;
        for (int i = 0; i < Hot.CALLS; i++) digest = mix(digest, copyThree(source, i & 1, new int[4], i >> 1 & 1));
        for (int from = -1; from <= 2; from++)
            for (int to = -1; to <= 2; to++) digest = mix(digest, copyThree(source, from, new int[4], to));
        System.out.println(mix(digest, copyThree(null, 0, source, 0)));
    }
}
