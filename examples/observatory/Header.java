// What is in an object's header? Open the ticket in station 4
// and step: its hash code, its lock and its age each appear in
// their own bits.
public class Header {
    static final class Ticket {
        long serial = 20_250_917L;
        short row = 12;
        boolean isPunched;
        String holder = "Noor";
    }

    static Object litter;

    static void dropLitter(int megabytes) {
        for (int count = 0; count < 16 * megabytes; count++) {
            litter = new byte[64 * 1024];
        }
    }

    public static void main(String[] args) {
        Ticket ticket = new Ticket();
        int hash = System.identityHashCode(ticket);
        synchronized (ticket) { ticket.isPunched = true; }
        dropLitter(24);
        System.out.println(Integer.toHexString(hash) + " " + ticket.holder);
    }
}
