package weft.provider.mpxy.daemon;

import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.function.Consumer;
import weft.device.AllowedUsers;
import weft.device.ControlSocket;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.device.PeerUser;
import weft.provider.support.link.Session;

/**
 * The TCP connection on which one daemon asks another for its address. It then stays open and silent: MCM has no
 * keepalive, and the end of the socket is how a daemon learns that the other has died.
 *
 * <p>The question is {@link #MAGIC} and a device's name. The answer is the magic, a status, a ticket and the address of
 * the datagram queue pair. Both end with the user of the client for whom the daemon speaks.
 */
final class Line {
    static final int MAGIC = 0x4d43_4d02; // MCM, version 2
    static final int BYTES = 44;
    static final int NAME_AT = 8;
    static final int STATUS_AT = 4;
    static final int TICKET_AT = 8;
    static final int ADDRESS_AT = 12;

    private static final int USER_AT = 40;

    /** Stands for the daemon's own user, whose id may be another in the peer's user namespace. */
    private static final int DAEMONS_USER = -1;

    final ControlSocket socket;

    private final Daemon daemon;
    // The host may already hold an earlier callback when the next step replaces it.
    private Runnable current = () -> {};
    private boolean closed;

    /** Something to do with a whole message. */
    interface Reader {
        void accept(ByteBuffer message) throws IOException;
    }

    Line(Daemon daemon, ControlSocket socket) {
        this.daemon = daemon;
        this.socket = socket;
    }

    /** A question or an answer on behalf of a client. */
    static ByteBuffer message(Client client) {
        int user = client.users().own();
        return ByteBuffer.allocate(BYTES)
                .putInt(0, MAGIC)
                .putInt(USER_AT, AllowedUsers.SAME.allows(user) ? DAEMONS_USER : user);
    }

    /**
     * Throws unless the client allows the one for whom this message speaks. The kernel names only the other daemon's
     * user, so that user must be one whose word this daemon takes.
     */
    void checkUser(Client client, ByteBuffer message) throws DeviceException {
        PeerUser peer = Objects.requireNonNull(socket.peerUser());
        if (peer instanceof PeerUser.Known(int id)) {
            if (!daemon.users.allows(id)) {
                throw new DeviceException(
                        Fault.DENIED,
                        "the peer's daemon belongs to user " + Integer.toUnsignedString(id)
                                + "; if you trust that user, add the id to the setting users (WEFT_USERS) of this daemon");
            }
            int named = message.getInt(USER_AT);
            peer = named == DAEMONS_USER ? peer : new PeerUser.Known(named);
        }
        client.users().check(peer);
    }

    static String text(InetSocketAddress address) {
        String host = address.getAddress().getHostAddress();
        return (host.contains(":") ? "[" + host + "]" : host) + ":" + address.getPort();
    }

    /** Waits for the connection, writes a message and runs {@code next}. */
    void write(ByteBuffer message, Runnable next, Consumer<IOException> onFailure) {
        watch(false, onFailure, () -> {
            if (socket.finishConnect() && socket.write(message) > 0 && !message.hasRemaining()) {
                next.run();
            }
        });
    }

    /** Reads a message, once it is known who holds the other end. */
    void read(Reader reader, Consumer<IOException> onFailure) {
        ByteBuffer message = ByteBuffer.allocate(BYTES);
        watch(true, onFailure, () -> {
            if (socket.peerUser() == null) {
                return;
            }
            if (socket.read(message) < 0) {
                throw new EOFException("the peer hung up; check that it is an mpxy listener, within its quotas");
            }
            if (message.position() >= Integer.BYTES && message.getInt(0) != MAGIC) {
                throw new ProtocolException("the peer is no mpxy daemon of this version; check the port");
            }
            if (!message.hasRemaining()) {
                reader.accept(message);
            }
        });
    }

    /** Closes the line and runs {@code onEnd} when it ends, fails or carries anything more. */
    void watchForEnd(Runnable onEnd) {
        Consumer<IOException> end = _ -> {
            close();
            onEnd.run();
        };
        watch(true, end, () -> {
            if (socket.read(ByteBuffer.allocate(1)) != 0) {
                throw new EOFException();
            }
        });
    }

    private void watch(boolean readable, Consumer<IOException> onFailure, Session.Step step) {
        current = () -> {
            try {
                step.run();
            } catch (IOException e) {
                onFailure.accept(e);
            }
        };
        socket.watch(readable, !readable, () -> daemon.locked(() -> current.run()));
    }

    void close() {
        if (!closed) {
            closed = true;
            current = () -> {};
            socket.close();
        }
    }
}
