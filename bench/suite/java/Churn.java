/**
 * Allocation throughput. Keeps a table of trees of about 2 KB and, in each step, builds two that die at once and
 * one that replaces a random entry. Arguments: live trees, steps.
 */
public class Churn {
    record Node(Node left, Node right, int[] leaf) {
        static Node build(int depth, int value) {
            if (depth == 0) {
                int[] leaf = new int[8 + (value & 15)];
                leaf[0] = value;
                return new Node(null, null, leaf);
            }
            return new Node(build(depth - 1, value * 3), build(depth - 1, value + 1), null);
        }

        long total() { return leaf != null ? leaf[0] + leaf.length : left.total() * 3 + right.total(); }
    }

    public static void main(String[] args) throws Exception {
        Node[] live = new Node[Integer.parseInt(args[0])];
        int steps = Integer.parseInt(args[1]);
        Harness.timed(() -> {
            Dice dice = new Dice(1);
            java.util.Arrays.setAll(live, i -> Node.build(4, i));
            long sum = 0;
            for (int i = 0; i < steps; i++) {
                sum += Node.build(4, i).total() ^ Node.build(4, ~i).total();
                live[dice.next(live.length)] = Node.build(4, (int)sum);
            }
            for (Node tree : live) {
                sum = Harness.mix(sum, tree.total());
            }
            return sum;
        });
    }
}
