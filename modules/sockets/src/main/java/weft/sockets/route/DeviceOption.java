package weft.sockets.route;

import java.net.SocketException;
import java.net.SocketOption;
import org.jspecify.annotations.Nullable;
import weft.sockets.link.SocketConnection;

/** The option that reads where a connected socket is now. */
public enum DeviceOption implements SocketOption<String> {
    /** The only one. */
    WEFT_DEVICE;

    /** Answers {@code option}, which is this one, for a socket that may be connected. */
    public static <T> T read(SocketOption<T> option, @Nullable SocketConnection connection) throws SocketException {
        if (connection == null) {
            throw new SocketException("Socket is not connected");
        }
        return option.type().cast(connection.device());
    }

    @Override
    public Class<String> type() {
        return String.class;
    }
}
