package weft.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.FutureTask;
import weft.fabric.Connection;
import weft.fabric.Server;
import weft.fabric.Weft;

/** A blocking server and its client. */
public final class Echo {
    private Echo() {}

    /** Runs both in one process, on a free port. */
    public static void main(String[] arguments) throws Exception {
        try (Server server = Weft.listen("rsocket://127.0.0.1:0")) {
            Thread.ofVirtual().start(new FutureTask<>(() -> serve(server)));
            greet(server.address().toString());
        }
    }

    private static Server serve(Server server) throws IOException {
        // Each client gets a virtual thread, and is closed when the handler returns.
        server.serve(client -> client.input().transferTo(client.output()));
        return server;
    }

    private static void greet(String address) throws IOException {
        try (Connection server = Weft.connect(address, Duration.ofSeconds(5))) {
            server.output().write("hello".getBytes(UTF_8));
            server.shutdownOutput();
            IO.println(new String(server.input().readAllBytes(), UTF_8) + " over " + server.device());
        }
    }
}
