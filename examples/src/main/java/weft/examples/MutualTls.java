package weft.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.FutureTask;
import javax.net.ssl.SSLContext;
import weft.fabric.Connection;
import weft.fabric.ConnectionOptions;
import weft.fabric.Pem;
import weft.fabric.Server;
import weft.fabric.Weft;

/** A server and its client under mutual TLS. */
public final class MutualTls {
    private MutualTls() {}

    /** Runs both in one process. The argument is a directory of PEM files, with a server's certificate for 127.0.0.1. */
    public static void main(String[] arguments) throws Exception {
        Path keys = Path.of(arguments[0]);
        String address = "rsocket://127.0.0.1:0";
        SSLContext tls = Pem.context(keys.resolve("server.pem"), keys.resolve("server.key"), keys.resolve("ca.pem"));
        Server server = Weft.listen(address, ConnectionOptions.defaults().withMutualTls(tls));
        try (server) {
            Thread.ofVirtual().start(new FutureTask<>(() -> serve(server)));
            call(server.address().toString(), keys);
        }
    }

    private static Server serve(Server server) throws IOException {
        server.serve(client -> {
            var name = client.peerCertificate().orElseThrow().getSubjectX500Principal();
            client.output().write(("hello, " + name).getBytes(UTF_8));
        });
        return server;
    }

    private static void call(String address, Path keys) throws IOException {
        SSLContext tls = Pem.context(keys.resolve("client.pem"), keys.resolve("client.key"), keys.resolve("ca.pem"));
        var options = ConnectionOptions.defaults().withTls(tls).withTimeout(Duration.ofSeconds(20));
        try (Connection server = Weft.connect(address, options)) {
            IO.println(new String(server.input().readAllBytes(), UTF_8));
        }
    }
}
