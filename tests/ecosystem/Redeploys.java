// maven: org.springframework.boot:spring-boot-starter-web:3.5.7 com.h2database:h2:2.3.232
// maven: org.springframework.boot:spring-boot-starter-data-jpa:3.5.7
// javac: -parameters -Xlint:-classfile,-path
package ecosystem;

import static support.Show.show;

import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import support.Footprint;
import support.Load;

/**
 * Deploys the Spring Boot service again and again, each time with all of its libraries in a fresh class loader. The old
 * deployment serves until the new one is up. Every answer must be right. With {@code -Dseconds=N} it runs that long,
 * and fails if the process's memory keeps growing.
 */
public class Redeploys {
    private static final long NANOS = Long.getLong("seconds", 0) * 1_000_000_000L;
    private static final int ROUNDS_EACH = Integer.getInteger("rounds", NANOS > 0 ? 100 : 2);
    private static final int ROUND_MILLISECONDS = NANOS > 0 ? 1000 : 0;
    private static final int PURCHASES = 150;

    private static final List<WeakReference<ClassLoader>> loaders = new ArrayList<>();
    private static long requests;

    private record Deployment(URLClassLoader loader, int port, AutoCloseable service) {
        void close() throws Exception {
            inside(loader, () -> {
                service.close();
                return null;
            }).get();
            loader.close();
        }
    }

    /** A thread of its own takes the thread-locals that the service leaves with it. */
    private static <T> FutureTask<T> inside(ClassLoader loader, Callable<T> work) {
        FutureTask<T> task = new FutureTask<>(work);
        Thread thread = new Thread(task);
        thread.setContextClassLoader(loader);
        thread.setDaemon(true);
        thread.start();
        return task;
    }

    private static FutureTask<Deployment> deploy() throws Exception {
        List<URL> path = new ArrayList<>();
        for (String entry : System.getProperty("java.class.path").split(":")) path.add(Path.of(entry).toUri().toURL());
        URLClassLoader loader = new URLClassLoader(path.toArray(URL[] ::new), ClassLoader.getPlatformClassLoader());
        loaders.add(new WeakReference<>(loader));
        return inside(loader, () -> {
            var running = (Map.Entry<?, ?>)loader.loadClass(SpringBoot.class.getName()).getMethod("deploy").invoke(null);
            return new Deployment(loader, (Integer)running.getKey(), (AutoCloseable)running.getValue());
        });
    }

    /** Writes the same rows each time, so the answers never change. */
    private static long round(int port) throws Exception {
        requests += 2 * PURCHASES;
        return Load.postPlainly(port, PURCHASES, n -> "/buy/customer" + n % 40 + "/" + (n + 1)) ^
            Load.postPlainly(port, PURCHASES, n -> "/dearest/customer" + n % 41);
    }

    private static long serve(long start) throws Exception {
        Deployment current = deploy().get();
        long answers = round(current.port);
        while (NANOS > 0 ? System.nanoTime() - start < NANOS : loaders.size() < 3) {
            FutureTask<Deployment> next = null;
            for (int i = 0; next == null || !next.isDone(); i++) {
                long due = System.currentTimeMillis() + ROUND_MILLISECONDS;
                if (round(current.port) != answers) throw new AssertionError("the answers changed");
                if (i == ROUNDS_EACH) next = deploy();
                Thread.sleep(Math.max(50, due - System.currentTimeMillis()));
            }
            current.close();
            current = next.get();
        }
        current.close();
        return answers;
    }

    public static void main(String[] args) throws Exception {
        Thread.currentThread().setUncaughtExceptionHandler((_, failure) -> {
            failure.printStackTrace();
            System.exit(1); // a deployment's threads would keep the VM running
        });
        long start = System.nanoTime();
        FutureTask<Long> service = inside(null, () -> serve(start));
        if (NANOS > 0) Footprint.watch(start, NANOS);
        show("answers", service.get());
        if (NANOS > 0) {
            long unloaded = loaders.stream().filter(loader -> loader.refersTo(null)).count();
            System.out.printf("%d requests, %d deployments, %d unloaded%n", requests, loaders.size(), unloaded);
        }
    }
}
