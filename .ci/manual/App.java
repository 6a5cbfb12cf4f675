import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.CountDownLatch;

/** The manual's app.jar, server.jar and client.jar: the JDK's HTTP server and client, which know nothing of Weft. */
public final class App {
    private static final int PORT = 8080;
    private static final CountDownLatch SERVED = new CountDownLatch(1);

    public static void main(String[] args) throws Exception {
        byte[] page = new byte[1 << 20];
        new Random(1).nextBytes(page);
        String jar = System.getProperty("java.class.path");
        HttpServer server = jar.equals("client.jar") ? null : serve(page);
        if (!jar.equals("server.jar")) {
            fetch(page);
        }
        if (server != null) {
            SERVED.await();
            server.stop(1);
        }
    }

    private static HttpServer serve(byte[] page) throws IOException {
        var server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), PORT), 0);
        server.createContext("/", exchange -> {
            try (exchange) {
                exchange.sendResponseHeaders(200, page.length);
                exchange.getResponseBody().write(page);
            }
            SERVED.countDown();
        });
        server.start();
        System.out.println("listening on " + PORT);
        return server;
    }

    private static void fetch(byte[] expected) throws IOException, InterruptedException {
        try (var client = HttpClient.newHttpClient()) {
            var request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + PORT + "/"))
                    .build();
            if (!Arrays.equals(
                    expected, client.send(request, BodyHandlers.ofByteArray()).body())) {
                throw new IOException("the page differs");
            }
        }
        System.out.println("fetched the page");
    }
}
