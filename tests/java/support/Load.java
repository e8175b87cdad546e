package support;

import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** HTTP requests to a server on the loopback interface, several at a time. */
public final class Load {
    private static URI address(int port, String path) { return URI.create("http://127.0.0.1:" + port + path); }

    private static long digest(int count, IntFunction<Callable<String>> exchange) throws Exception {
        try (ExecutorService pool = Executors.newFixedThreadPool(8)) {
            long digest = 0;
            for (Future<String> answer : IntStream.range(0, count).mapToObj(exchange).map(pool::submit).toList())
                digest = Hot.mix(digest, answer.get());
            return digest;
        }
    }

    /** Posts to each path, with the request's number as the body, and gives a digest of the answers. */
    public static long post(int port, int count, IntFunction<String> path) throws Exception {
        try (HttpClient client = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build()) {
            return digest(count, number -> {
                HttpRequest request = HttpRequest.newBuilder(address(port, path.apply(number)))
                                          .POST(HttpRequest.BodyPublishers.ofString(Integer.toString(number)))
                                          .build();
                return () -> {
                    HttpResponse<String> response = client.send(request, HttpResponse.BodyHandlers.ofString());
                    if (response.statusCode() != 200)
                        throw new IllegalStateException(response + ": " + response.body());
                    return response.body();
                };
            });
        }
    }

    /**
     * The same, for long runs: HttpClient has a rare race that gives an answer to its pool of idle connections (see
     * JDK-8357639). A body of fixed length keeps this client from repeating a failed request.
     */
    public static long postPlainly(int port, int count, IntFunction<String> path) throws Exception {
        return digest(count, number -> () -> {
            HttpURLConnection connection =
                (HttpURLConnection)address(port, path.apply(number)).toURL().openConnection();
            byte[] body = Integer.toString(number).getBytes(StandardCharsets.UTF_8);
            connection.setRequestProperty("Content-Type", "text/plain");
            connection.setDoOutput(true);
            connection.setFixedLengthStreamingMode(body.length);
            connection.getOutputStream().write(body);
            if (connection.getResponseCode() != 200) throw new IllegalStateException(connection.getHeaderField(0));
            try (InputStream answer = connection.getInputStream()) {
                return new String(answer.readAllBytes(), StandardCharsets.UTF_8);
            }
        });
    }

    private Load() {}
}
