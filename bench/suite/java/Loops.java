import java.util.Arrays;

/** Array loops that can be vectorised: matrix product, stencil, float blend, int reductions and byte arithmetic. */
public class Loops {
    private static final int SIDE = 160;
    private static final int LENGTH = 8192;

    public static void main(String[] args) throws Exception {
        Dice dice = new Dice(1);
        double[][] matrix = new double[SIDE][SIDE];
        for (double[] row : matrix) {
            Arrays.setAll(row, i -> dice.next(1000) / 999.0);
        }
        int[] ints = new int[LENGTH];
        float[] floats = new float[LENGTH];
        byte[] bytes = new byte[LENGTH];
        for (int i = 0; i < LENGTH; i++) {
            ints[i] = dice.next(1 << 20);
            floats[i] = ints[i] / 7f;
            bytes[i] = (byte)ints[i];
        }
        Harness.steadyState(() -> {
            double[][] grid = multiply(matrix, matrix);
            double[][] spare = new double[SIDE][SIDE];
            int[] a = ints.clone();
            float[] f = new float[LENGTH];
            byte[] b = new byte[LENGTH];
            long sum = 0;
            for (int round = 0; round < 50; round++) {
                smooth(grid, spare);
                smooth(spare, grid);
            }
            for (int round = 0; round < 500; round++) {
                blend(f, floats, 1f / (round + 2));
                scramble(a, ints, round);
                add(b, bytes);
                sum += dot(a, ints) + maximum(a);
            }
            return Harness.mix(sum, Arrays.deepHashCode(new Object[] {grid, f, b}));
        });
    }

    static double[][] multiply(double[][] a, double[][] b) {
        double[][] product = new double[a.length][a.length];
        for (int i = 0; i < a.length; i++) {
            for (int k = 0; k < a.length; k++) {
                double factor = a[i][k];
                double[] from = b[k];
                double[] to = product[i];
                for (int j = 0; j < to.length; j++) {
                    to[j] += factor * from[j];
                }
            }
        }
        return product;
    }

    static void smooth(double[][] from, double[][] to) {
        for (int i = 1; i < from.length - 1; i++) {
            double[] above = from[i - 1], row = from[i], below = from[i + 1], out = to[i];
            for (int j = 1; j < row.length - 1; j++) {
                out[j] = 0.25 * (above[j] + below[j] + row[j - 1] + row[j + 1]);
            }
        }
    }

    static void blend(float[] to, float[] from, float share) {
        for (int i = 0; i < to.length; i++) {
            to[i] = to[i] * (1 - share) + from[i] * share;
        }
    }

    static void scramble(int[] to, int[] from, int salt) {
        for (int i = 0; i < to.length; i++) {
            to[i] = (to[i] * 33 + salt) ^ (from[i] >> 3);
        }
    }

    static void add(byte[] to, byte[] from) {
        for (int i = 0; i < to.length; i++) {
            to[i] += from[i];
        }
    }

    static int dot(int[] a, int[] b) {
        int sum = 0;
        for (int i = 0; i < a.length; i++) {
            sum += a[i] * b[i];
        }
        return sum;
    }

    static int maximum(int[] values) {
        int maximum = Integer.MIN_VALUE;
        for (int value : values) {
            maximum = Math.max(maximum, value);
        }
        return maximum;
    }
}
