package weft.dropin.programs;

import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.URLConnection;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.concurrent.Executors;
import javax.net.ssl.SSLContext;

/** The JDK's HTTP server, with both its clients. Given a key store, they use TLS: one an engine, the other a socket. */
public final class JdkHttp {
    private static final boolean TLS = System.getProperty("javax.net.ssl.keyStore") != null;

    private JdkHttp() {}

    public static void main(String[] args) throws Exception {
        if (args.length == 0) {
            serve();
        }
        URI uri = URI.create((TLS ? "https://" : "http://") + Programs.HOST.getHostAddress() + ":" + args[0] + "/");
        try (HttpClient client = HttpClient.newHttpClient()) {
            for (int size : new int[] {1, 1000, 2_000_000}) {
                byte[] body = Programs.payload(size);
                HttpRequest request = HttpRequest.newBuilder(uri)
                        .POST(BodyPublishers.ofByteArray(body))
                        .build();
                Programs.expect(
                        body, client.send(request, BodyHandlers.ofByteArray()).body());
            }
        }
        URLConnection connection = uri.toURL().openConnection();
        connection.setDoOutput(true);
        connection.getOutputStream().write(Programs.payload(500_000));
        Programs.expect(Programs.payload(500_000), connection.getInputStream().readAllBytes());
        Programs.succeed();
    }

    private static void serve() throws Exception {
        InetSocketAddress address = new InetSocketAddress(Programs.HOST, 0);
        HttpServer server = TLS ? HttpsServer.create(address, 0) : HttpServer.create(address, 0);
        if (server instanceof HttpsServer secure) {
            secure.setHttpsConfigurator(new HttpsConfigurator(SSLContext.getDefault()));
        }
        server.setExecutor(Executors.newVirtualThreadPerTaskExecutor());
        server.createContext("/", exchange -> {
            try (exchange) {
                byte[] body = exchange.getRequestBody().readAllBytes();
                exchange.sendResponseHeaders(200, body.length);
                exchange.getResponseBody().write(body);
            }
        });
        server.start();
        Programs.serve(server.getAddress().getPort());
    }
}
