/** Hiccups while about 1 GB of small linked objects is replaced and relinked at a steady rate. */
public class Pauses {
    private static final int CHAINS = Integer.getInteger("gigabytes", 1) << 20;
    private static final int LINKS = 8;

    static final class Link {
        final byte[] payload;
        Link next;

        Link(int value, Link next) {
            payload = new byte[56 + (value & 63)];
            payload[0] = (byte)value;
            this.next = next;
        }
    }

    static Link chain(int value) {
        Link head = null;
        for (int i = 0; i < LINKS; i++) {
            head = new Link(value + i * 37, head);
        }
        return head;
    }

    static long total(Link link) {
        long sum = 0;
        for (; link != null; link = link.next) {
            sum = sum * 31 + link.payload[0] + link.payload.length;
        }
        return sum;
    }

    public static void main(String[] args) throws Exception {
        Link[] live = new Link[CHAINS];
        java.util.Arrays.setAll(live, Pauses::chain);
        Dice dice = new Dice(1);
        Harness.hiccups(8000, () -> {
            long sum = 0;
            for (int i = 0; i < 100; i++) {
                Link old = live[dice.next(CHAINS)];
                Link fresh = chain(dice.next(1 << 20));
                Link tail = old.next;
                old.next = fresh.next;
                fresh.next = tail;
                live[dice.next(CHAINS)] = fresh;
                sum += total(tail) + total(chain(i));
            }
            return sum;
        });
        long sum = 0;
        for (Link link : live) {
            sum = Harness.mix(sum, total(link));
        }
        Harness.checksum(sum);
    }
}
