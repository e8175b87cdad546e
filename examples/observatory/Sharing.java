// What does a thread have to itself? In station 2 each has its
// own frames and variables, and arrows from both stacks end at
// the same jar.
public class Sharing {
    static final class Jar {
        int coins;

        synchronized void add(int more) { coins += more; }
    }

    record Saver(Jar jar, int days) implements Runnable {
        @Override
        public void run() {
            for (int day = 1; day <= days; day++) {
                jar.add(day);
            }
        }
    }

    public static void main(String[] args) throws InterruptedException {
        Jar jar = new Jar();
        Thread helper = new Thread(new Saver(jar, 3), "helper");
        helper.start();
        jar.add(100);
        helper.join();
        System.out.println(jar.coins + " coins");
    }
}
