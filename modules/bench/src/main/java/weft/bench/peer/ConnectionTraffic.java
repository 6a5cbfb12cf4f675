package weft.bench.peer;

import java.io.EOFException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weft.fabric.Connection;
import weft.fabric.Server;
import weft.fabric.Weft;

/** Weft's blocking {@link Connection}, with arrays: one write and one read for each message. */
final class ConnectionTraffic extends PeerTraffic {
    private final Path rendezvous;
    private final byte[] payload;
    private final byte[] inbox;
    private final @Nullable Server server;
    private @Nullable Connection connection;

    ConnectionTraffic(Side side) throws IOException {
        rendezvous = side.directory().resolve("address");
        payload = new byte[side.size()];
        inbox = new byte[side.size()];
        server = side.initiates() ? Weft.listen("rsocket+shm://127.0.0.1:0") : null;
        if (server != null) {
            Files.writeString(rendezvous, server.address().toString());
        }
    }

    @Override
    void connect() throws IOException {
        connection =
                server != null ? server.accept() : Weft.connect(Files.readString(rendezvous), Duration.ofSeconds(30));
    }

    @Override
    public void send() throws IOException {
        Objects.requireNonNull(connection).output().write(payload);
    }

    @Override
    public boolean receive() throws IOException {
        if (Objects.requireNonNull(connection).input().readNBytes(inbox, 0, inbox.length) < inbox.length) {
            throw new EOFException("the peer closed early");
        }
        return true;
    }

    @Override
    public void close() {
        if (connection != null) {
            connection.abort();
        }
        if (server != null) {
            server.close();
        }
    }
}
