// maven: org.apache.spark:spark-core_2.13:4.1.1 org.slf4j:slf4j-api:2.0.17
// maven: org.apache.hadoop:hadoop-client-api:3.4.3 org.apache.hadoop:hadoop-client-runtime:3.4.3
// flags: --add-opens=java.base/sun.nio.ch=ALL-UNNAMED --add-opens=java.base/java.nio=ALL-UNNAMED
// javac: -Xlint:none
package ecosystem;

import static support.Show.show;

import java.io.IOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.launcher.JavaModuleOptions;
import scala.Tuple2;
import support.Children;

/** A Spark job that shuffles between the executors of two workers, under a master. Each is a process of this JDK. */
public class Spark {
    static final String HOST = "127.0.0.1";

    static boolean isListening(int port) {
        try (Socket socket = new Socket(HOST, port)) {
            return socket.isConnected();
        } catch (IOException e) {
            return false;
        }
    }

    static void runJob(String master) throws InterruptedException {
        SparkConf settings = new SparkConf().setMaster(master).setAppName("pairs").set("spark.ui.enabled", "false");
        settings.set("spark.driver.host", HOST)
            .set("spark.driver.bindAddress", HOST)
            .set("spark.executor.memory", "512m");
        settings.set("spark.executor.extraClassPath", System.getProperty("java.class.path"))
            .set("spark.executorEnv.SPARK_LOCAL_IP", HOST);
        try (JavaSparkContext spark = new JavaSparkContext(settings)) {
            // The driver counts as one.
            while (spark.sc().statusTracker().getExecutorInfos().length < 3) Thread.sleep(200);
            List<Integer> slices = IntStream.range(0, 8).boxed().toList();
            show("executors",
                 spark.parallelize(slices, 8).map(slice -> SparkEnv.get().executorId()).distinct().count());
            JavaPairRDD<String, Long> totals =
                spark.parallelize(slices, 8)
                    .flatMap(slice -> new Random(slice).longs(50_000, 0, 1_000_000).iterator())
                    .mapToPair(number -> new Tuple2<>("key" + number % 5000, number))
                    .reduceByKey(Long::sum, 4)
                    .cache();
            show("totals", totals.count(), totals.sortByKey().take(3));
            show("joined",
                 totals.join(totals.mapValues(total -> total % 7)).map(row -> row._2._1 * row._2._2).reduce(Long::sum));
        }
    }

    public static void main(String[] args) throws Exception {
        // A worker launches executors from a Spark home, which needs no more than the folder of jars.
        Path home = Files.createTempDirectory(Path.of("").toAbsolutePath(), "spark");
        Path jar = Path.of(SparkConf.class.getProtectionDomain().getCodeSource().getLocation().toURI());
        Files.createSymbolicLink(home.resolve("jars"), jar.getParent());
        Map<String, String> environment =
            Map.of("SPARK_HOME", home.toString(), "SPARK_SCALA_VERSION", "2.13", "SPARK_LOCAL_IP", HOST,
                   "SPARK_LOCAL_DIRS", home.toString(), "JAVA_HOME", System.getProperty("java.home"));
        int port = Children.freePort();
        String master = "spark://" + HOST + ":" + port;
        String daemon = JavaModuleOptions.defaultModuleOptions() +
                        " -Xmx512m -Dspark.master.rest.enabled=false org.apache.spark.deploy.";
        String address = " --host " + HOST + " --webui-port 0 ";
        try (Children children = new Children(environment)) {
            children.start("master", daemon + "master.Master" + address + "--port " + port);
            for (String name : List.of("first", "second"))
                children.start(name, daemon + "worker.Worker" + address + "--cores 1 --memory 512m --work-dir " +
                                         home.resolve(name) + " " + master);
            while (!isListening(port)) Thread.sleep(200);
            runJob(master);
        }
    }
}
