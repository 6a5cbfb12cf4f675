package weft.checks;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import weft.fabric.Connection;
import weft.fabric.Server;
import weft.fabric.Weft;

/** A server that returns what it gets, and its clients. */
record Echoes(Server server) implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofSeconds(60);

    static Echoes listen(String address) throws IOException {
        Server server = Weft.listen(address);
        Thread.ofPlatform().daemon().start(() -> {
            try {
                server.serve(client -> client.input().transferTo(client.output()));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
        return new Echoes(server);
    }

    /** Connects with no device named. */
    Duration call(String host, String expectedDevice, int bytes) throws IOException {
        return call("", host, expectedDevice, bytes);
    }

    /** Connects with the device named. */
    void callOn(String host, String device, int bytes) throws IOException {
        call("+" + device, host, device, bytes);
    }

    /** Checks the device and an echo, and returns how long connecting took. */
    private Duration call(String named, String host, String expectedDevice, int bytes) throws IOException {
        String address = server.address().provider() + named + "://" + host + ":"
                + server.address().port();
        byte[] sent = new byte[bytes];
        new Random(bytes).nextBytes(sent);
        long start = System.nanoTime();
        try (Connection connection = Weft.connect(address, PATIENCE)) {
            Duration took = Duration.ofNanos(System.nanoTime() - start);
            IO.println(address + " connected on " + connection.device() + " in " + took.toMillis() + " ms");
            require(connection.device().equals(expectedDevice), "expected " + expectedDevice);
            CompletableFuture<Void> writing = CompletableFuture.runAsync(() -> write(connection, sent));
            require(Arrays.equals(connection.input().readAllBytes(), sent), "the echo differs");
            writing.join();
            return took;
        }
    }

    static void require(boolean condition, String otherwise) {
        if (!condition) {
            throw new AssertionError(otherwise);
        }
    }

    @Override
    public void close() {
        server.close();
    }

    private static void write(Connection connection, byte[] bytes) {
        try {
            connection.output().write(bytes);
            connection.shutdownOutput();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
