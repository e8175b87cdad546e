package greeter;

/** Reports what a named module on the module path may reach. */
public class Main {
    public static void main(String[] args) throws Exception {
        Module module = Main.class.getModule();
        System.out.println(module + " reads " + module.canRead(java.util.logging.Level.class.getModule()));
        System.out.println("opened " + String.class.getDeclaredField("value").trySetAccessible());
        System.out.println(new Throwable().getStackTrace()[0]);
    }
}
