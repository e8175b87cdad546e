// flags: -Xlog:disable
import static support.Show.perform;
import static support.Show.show;

/** A thread that the system refuses stays unstarted, and does not keep the VM alive. */
public class ThreadExhaustion {
    public static void main(String[] arguments) throws InterruptedException {
        Thread refused = new Thread(null, () -> show("ran"), "refused", 1L << 50);
        perform("start", refused::start);
        show("afterwards", refused.isAlive(), Thread.getAllStackTraces().containsKey(refused));
        Thread.ofPlatform().start(() -> show("another ran")).join();
    }
}
