package weft.provider.mpxy.connection;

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
import weft.provider.mpxy.runtime.DaemonRuntime;
import weft.provider.support.link.Session;

/**
 * The TCP connection on which one daemon asks another for its address. It then stays open and silent: MCM has no
 * keepalive, and the end of the socket is how a daemon learns that the other has died.
 *
 * <p>The question is {@link #MAGIC} and a device's name. The answer is the magic, a status, a ticket and the address of
 * the datagram queue pair. Both end with the user of the client for whom the daemon speaks.
 */
public final class LookupSocket {
    public static final int MAGIC = 0x4d43_4d02; // MCM, version 2
    public static final int BYTES = 44;
    public static final int NAME_AT = 8;
    static final int STATUS_AT = 4;
    public static final int TICKET_AT = 8;
    static final int ADDRESS_AT = 12;

    private static final int USER_AT = 40;

    /** Stands for the daemon's own user, whose id may be another in the peer's user namespace. */
    private static final int DAEMONS_USER = -1;

    final ControlSocket tcp;

    private final DaemonRuntime runtime;
    // The host may already hold an earlier callback when the next step replaces it.
    private Runnable current = () -> {};
    private boolean closed;

    /** Takes a whole message. */
    interface Reader {
        void accept(ByteBuffer message) throws IOException;
    }

    LookupSocket(DaemonRuntime runtime, ControlSocket tcp) {
        this.runtime = runtime;
        this.tcp = tcp;
    }

    /** A question or an answer on behalf of a client. */
    static ByteBuffer message(AllowedUsers clientUsers) {
        int user = clientUsers.own();
        return ByteBuffer.allocate(BYTES)
                .putInt(0, MAGIC)
                .putInt(USER_AT, AllowedUsers.SAME.allows(user) ? DAEMONS_USER : user);
    }

    /**
     * Throws unless the client allows the user that the message names. The kernel vouches only for the peer daemon's
     * user, so this daemon must trust that user.
     */
    void checkUser(AllowedUsers daemonUsers, AllowedUsers clientUsers, ByteBuffer message) throws DeviceException {
        PeerUser peer = Objects.requireNonNull(tcp.peerUser());
        if (peer instanceof PeerUser.Known(int id)) {
            if (!daemonUsers.allows(id)) {
                throw new DeviceException(
                        Fault.DENIED,
                        "the peer's daemon belongs to user " + Integer.toUnsignedString(id)
                                + "; if you trust that user, add the id to the setting users (WEFT_USERS) of this daemon");
            }
            int named = message.getInt(USER_AT);
            peer = named == DAEMONS_USER ? peer : new PeerUser.Known(named);
        }
        clientUsers.check(peer);
    }

    static String text(InetSocketAddress address) {
        String host = address.getAddress().getHostAddress();
        return (host.contains(":") ? "[" + host + "]" : host) + ":" + address.getPort();
    }

    /** Waits for the connection, writes a message and runs {@code next}. */
    void write(ByteBuffer message, Runnable next, Consumer<IOException> onFailure) {
        watch(false, onFailure, () -> {
            if (tcp.finishConnect() && tcp.write(message) > 0 && !message.hasRemaining()) {
                next.run();
            }
        });
    }

    /** Reads a message, once the peer's user is known. */
    void read(Reader reader, Consumer<IOException> onFailure) {
        ByteBuffer message = ByteBuffer.allocate(BYTES);
        watch(true, onFailure, () -> {
            if (tcp.peerUser() == null) {
                return;
            }
            if (tcp.read(message) < 0) {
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

    /** Closes the socket and runs {@code onEnd} when the socket ends, fails or carries any more data. */
    void watchForEnd(Runnable onEnd) {
        Consumer<IOException> end = _ -> {
            close();
            onEnd.run();
        };
        watch(true, end, () -> {
            if (tcp.read(ByteBuffer.allocate(1)) != 0) {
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
        tcp.watch(readable, !readable, () -> runtime.locked(() -> current.run()));
    }

    void close() {
        if (!closed) {
            closed = true;
            current = () -> {};
            tcp.close();
        }
    }
}
