import java.lang.ref.WeakReference;

// When is an object freed? In station 2 the two carriages turn
// unreachable as they are uncoupled, though each still refers to
// the other. Their memory comes back only with a collection.
public class Lifetime {
    static final class Carriage {
        final int seats;
        Carriage ahead, behind;

        Carriage(int seats) { this.seats = seats; }

        Carriage couple(Carriage next) {
            behind = next;
            next.ahead = this;
            return next;
        }
    }

    public static void main(String[] args) {
        Carriage engine = new Carriage(2);
        engine.couple(new Carriage(64)).couple(new Carriage(48));
        var lookout = new WeakReference<>(engine.behind);
        engine.behind = null;
        boolean before = lookout.refersTo(null);
        System.gc();
        boolean after = lookout.refersTo(null);
        System.out.println("Gone: " + before + ", then " + after);
    }
}
