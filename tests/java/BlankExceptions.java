// flags: -XX:+OmitStackTraceInFastThrow
// skip: stress-collect (it makes too many exceptions)
import support.Hot;

/** Whether or not its exception is blank, a check that often fails throws the right class to the right handler. */
public class BlankExceptions {
    static int finished, blanks;

    static long classify(int n) {
        try {
            return FailedChecks.fail(n);
        } catch (IndexOutOfBoundsException | ArrayStoreException e) {
            return use(e);
        } catch (RuntimeException e) {
            return -use(e);
        } finally {
            finished++;
        }
    }

    static long use(RuntimeException failure) {
        boolean isBlank = failure.getStackTrace().length == 0;
        if (isBlank != (failure.getMessage() == null)) throw new AssertionError("half of an exception", failure);
        blanks += isBlank ? 1 : 0;
        if (failure.getCause() != null || failure.getSuppressed().length != 0) throw new AssertionError(failure);
        return failure.getClass().getName().hashCode();
    }

    public static void main(String[] args) throws Throwable {
        Hot.repeat("classes", 3, () -> {
            long digest = 0;
            for (int n = 0; n < Hot.CALLS; n++) digest = Hot.mix(digest, classify(n));
            return digest;
        });
        System.out.println(finished);
        if (args.length > 0) System.out.println("blanks " + blanks); // which depends on the compilers
    }
}
