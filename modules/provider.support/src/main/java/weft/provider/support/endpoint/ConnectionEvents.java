package weft.provider.support.endpoint;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import weft.device.Host;
import weft.fabric.ConnectionEvent;
import weft.fabric.Endpoint;
import weft.fabric.EndpointState;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.fabric.stat.Monitor;

/** Reports endpoints' changes of state to the monitor and to the program's observers. Thread-safe. */
public final class ConnectionEvents {
    private final Host host;
    private final Monitor monitor;
    private final List<Consumer<ConnectionEvent>> observers = new CopyOnWriteArrayList<>();

    public ConnectionEvents(Host host, Monitor monitor) {
        this.host = host;
        this.monitor = monitor;
    }

    public Runnable subscribe(Consumer<ConnectionEvent> observer) {
        observers.add(observer);
        return () -> observers.remove(observer);
    }

    void publish(Endpoint endpoint, EndpointState state, @Nullable FabricException failure) {
        String why = failure == null ? "" : String.valueOf(failure.getMessage());
        monitor.onConnection(endpoint.id(), state.name(), endpoint.localAddress(), endpoint.remoteAddress(), why);
        if (failure != null && failure.reason() != Reason.CLOSED) {
            monitor.onError(endpoint.id(), failure.reason().name(), why);
        }
        for (Consumer<ConnectionEvent> observer : observers) {
            ConnectionEvent event = new ConnectionEvent(endpoint, state, failure);
            host.execute(() -> {
                if (observers.contains(observer)) {
                    observer.accept(event);
                }
            });
        }
    }
}
