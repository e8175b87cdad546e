// How does an object name its class in 22 bits? In station 4,
// objects of one class have the same number, which counts
// 128-byte steps into the class space. With
// -XX:-UseCompressedOops the fields grow, and it does not.
public class ClassNumbers {
    record Knot(int turns) {}

    record Rope(Knot first, Knot last) {}

    public static void main(String[] args) {
        Knot bowline = new Knot(2);
        Knot hitch = new Knot(3);
        Rope rope = new Rope(bowline, hitch);
        byte[] strands = {1, 2, 3, 4, 5};
        System.out.println(rope + " of " + strands.length + " strands");
    }
}
