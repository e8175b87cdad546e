package support;

/** The values at which arithmetic goes wrong. */
public final class Edges {
    // clang-format off
    public static final int[] INTS = {
        0, 1, -1, 2, -2, 7, 31, 32, 33, 127, 128, -129, 255, 32767, 32768, 65535, 65536, 0x01000001, 0x12345678,
        -0x3579bdf1, Integer.MAX_VALUE, Integer.MIN_VALUE, Integer.MIN_VALUE + 1};
    public static final long[] LONGS = {
        0, 1, -1, 2, -7, 31, 32, 63, 64, 65, Integer.MAX_VALUE, Integer.MIN_VALUE, 1L << 31, 0xffffffffL, 1L << 32,
        (1L << 53) + 1, 0x4000004000000001L, 0x123456789abcdef0L, -0x0fedcba987654321L, Long.MAX_VALUE, Long.MIN_VALUE,
        Long.MIN_VALUE + 1};
    public static final float[] FLOATS = {
        0f, -0f, 1f, -1f, 0.5f, -0.5f, 0.49999997f, 1.5f, 2.5f, -2.5f, 0.1f, 3f, 16777216f, 0x1p31f, -0x1p31f, 0x1p63f,
        -1e19f, Float.MIN_VALUE, Float.MIN_NORMAL, Float.MAX_VALUE, Float.POSITIVE_INFINITY, Float.NEGATIVE_INFINITY,
        Float.NaN};
    public static final double[] DOUBLES = {
        0.0, -0.0, 1, -1, 0.5, -0.5, 0.49999999999999994, 1.5, 2.5, -2.5, 0.1, 3, 0x1p53, 2147483647.5, 0x1p31,
        -2147483648.5, 0x1p63, -0x1p63, 1e40, 1e-46, Double.MIN_VALUE, Double.MIN_NORMAL, Double.MAX_VALUE,
        Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, Double.NaN};
    // clang-format on

    private Edges() {}
}
