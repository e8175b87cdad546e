package support;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** HTTP requests to a server on the loopback interface, several at a time. */
public final class Load {
    /** Posts to each path, with the request's number as the body, and gives a digest of the answers. */
    public static long post(int port, int count, IntFunction<String> path) throws Exception {
        try (HttpClient client = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
             ExecutorService pool = Executors.newFixedThreadPool(8)) {
            IntFunction<Future<HttpResponse<String>>> send = number -> {
                HttpRequest request =
                    HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path.apply(number)))
                        .POST(HttpRequest.BodyPublishers.ofString(Integer.toString(number)))
                        .build();
                return pool.submit(() -> client.send(request, HttpResponse.BodyHandlers.ofString()));
            };
            long digest = 0;
            for (Future<HttpResponse<String>> future : IntStream.range(0, count).mapToObj(send).toList()) {
                HttpResponse<String> response = future.get();
                if (response.statusCode() != 200) throw new IllegalStateException(response + ": " + response.body());
                digest = Hot.mix(digest, response.body());
            }
            return digest;
        }
    }

    private Load() {}
}
