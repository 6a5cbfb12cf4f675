package weft.device.internal;

import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/**
 * The TCP sockets of this network namespace. A service that implements this finds a socket without reading the whole
 * table.
 */
public interface SocketTable {
    /**
     * One socket.
     *
     * @param state the kernel's number for its TCP state
     * @param user its owner, which means nothing unless it is held
     * @param held whether a process has it: not before it is accepted, and not after it is closed
     */
    record Row(int state, int user, boolean held) {
        static final int ESTABLISHED = 1;
        static final int SYN_RECEIVED = 3;
        static final int LISTENING = 10;

        boolean awaitsAccept() {
            return !held && (state == ESTABLISHED || state == SYN_RECEIVED);
        }
    }

    /** The socket that is connected from {@code local} to {@code remote}, or null if none was found. */
    @Nullable
    Row connection(InetSocketAddress local, InetSocketAddress remote);

    /** The socket that takes connections to this address, or null if none was found. */
    @Nullable
    Row listener(InetSocketAddress local);
}
