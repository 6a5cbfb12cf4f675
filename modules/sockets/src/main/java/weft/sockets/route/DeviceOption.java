package weft.sockets.route;

import java.net.SocketException;
import java.net.SocketOption;
import org.jspecify.annotations.Nullable;
import weft.sockets.link.Route;

/** The option that reads which way a connected socket went. */
public enum DeviceOption implements SocketOption<String> {
    /** The only one. */
    WEFT_DEVICE;

    /** Answers {@code option}, which is this one, for a socket that has this route so far. */
    public static <T> T read(SocketOption<T> option, @Nullable Route route) throws SocketException {
        if (route == null) {
            throw new SocketException("Socket is not connected");
        }
        return option.type().cast(route.device());
    }

    @Override
    public Class<String> type() {
        return String.class;
    }
}
