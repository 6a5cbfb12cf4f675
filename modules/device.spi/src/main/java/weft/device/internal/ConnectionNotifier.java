package weft.device.internal;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import weft.device.ConnectionHandler;
import weft.device.DeviceException;
import weft.device.Host;

/**
 * Delivers one connection's events to its handler: on the host's thread, in the order of the calls, each at most once,
 * and none after the last event or after {@link #close}. Any thread may report an event, with any lock held.
 */
public final class ConnectionNotifier {
    private final Host host;
    private volatile @Nullable ConnectionHandler handler;
    private volatile boolean closed;

    /** Only the host's thread uses the stage. */
    private Stage stage = Stage.NEW;

    private enum Stage {
        NEW,
        RESOLVED,
        ESTABLISHED,
        ENDED
    }

    /** Events are dropped until there is a handler. */
    public ConnectionNotifier(Host host) {
        this.host = host;
    }

    /** Throws {@link IllegalArgumentException} if the private data is longer than the limit. */
    public static void checkPrivateData(byte[] privateData, int limit) {
        if (privateData.length > limit) {
            throw new IllegalArgumentException(
                    privateData.length + " bytes of private data exceed the limit of " + limit);
        }
    }

    public void deliverTo(ConnectionHandler target) {
        handler = target;
    }

    /** Reports that the route is known. */
    public void resolved() {
        deliver(Stage.RESOLVED, ConnectionHandler::onResolved);
    }

    /** Reports that the connection is up. */
    public void established(byte[] privateData) {
        deliver(Stage.ESTABLISHED, target -> target.onEstablished(privateData));
    }

    /** Reports a rejection, which is the last event. */
    public void rejected(byte[] privateData) {
        deliver(Stage.ENDED, target -> target.onRejected(privateData));
    }

    /** Reports a failure, which is the last event. A handler that was told of a connection sees a disconnection. */
    public void failed(DeviceException cause) {
        deliver(Stage.ENDED, target -> {
            if (stage == Stage.ESTABLISHED) {
                target.onDisconnected();
            } else {
                target.onFailed(cause);
            }
        });
    }

    /** Reports that the peer has left, which is the last event. */
    public void disconnected() {
        deliver(Stage.ENDED, ConnectionHandler::onDisconnected);
    }

    /** Drops every event whose delivery has not begun. */
    public void close() {
        closed = true;
    }

    public boolean isClosed() {
        return closed;
    }

    private void deliver(Stage next, Consumer<ConnectionHandler> event) {
        if (closed) {
            return;
        }
        host.execute(() -> {
            ConnectionHandler target = handler;
            if (target != null && !closed && stage.compareTo(next) < 0) {
                try {
                    event.accept(target);
                } finally {
                    stage = next;
                }
            }
        });
    }
}
