// flags: -Dending=return
// flags: -Dending=exit
// flags: -Dending=halt
// flags: -Dending=throw
// flags: -Dending=worker
// compare: stderr

/** Each way for a program to end: who is waited for, whether hooks run, what is printed, and the exit status. */
public class Shutdown {
    static void pause(long milliseconds) {
        try {
            Thread.sleep(milliseconds);
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    static volatile Object garbage;

    public static void main(String[] args) {
        String ending = System.getProperty("ending");
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            pause(10);
            System.gc();
            System.out.println("the hook ran");
        }));
        Thread.ofPlatform().daemon().start(() -> {
            while (true) garbage = new int[100];
        });
        Thread main = Thread.currentThread();
        Thread.ofPlatform().name("worker").start(() -> {
            while (main.isAlive()) pause(5);
            System.out.println("the worker outlived main");
            if (ending.equals("worker")) throw new IllegalStateException("this does not change the status");
        });
        System.out.println(ending);
        try {
            switch (ending) {
            case "exit" -> System.exit(259);
            case "halt" -> Runtime.getRuntime().halt(7);
            case "throw" -> throw new IllegalArgumentException("outer", new ArithmeticException("inner"));
            default -> {
            }
            }
        } finally {
            System.out.println("finally");
        }
    }
}
