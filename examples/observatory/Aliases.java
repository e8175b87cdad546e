// What does a variable hold? Step through station 2: an
// assignment copies the arrow, and never the box. Station 4
// shows the 32 bits that stand for each arrow, and how they
// change when a collection moves the objects.
public class Aliases {
    static final class Kettle {
        String owner;
        int degrees = 18;

        Kettle(String owner) { this.owner = owner; }
    }

    static void boil(Kettle kettle) { kettle.degrees = 100; }

    public static void main(String[] args) {
        Kettle mine = new Kettle("Ines");
        Kettle borrowed = mine;
        Kettle twin = new Kettle("Ines");
        boil(borrowed);
        System.gc();
        System.out.println(mine.degrees + " and " + twin.degrees);
    }
}
