package weft.provider.support;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import weft.device.Device;
import weft.device.Setting;
import weft.fabric.Address;
import weft.fabric.Capability;
import weft.fabric.CompletionQueue;
import weft.fabric.ConnectionEvent;
import weft.fabric.ConnectionInfo;
import weft.fabric.ConnectionManager;
import weft.fabric.DatagramEndpoint;
import weft.fabric.Endpoint;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.EndpointState;
import weft.fabric.FabricException;
import weft.fabric.Listener;
import weft.fabric.spi.FabricProvider;
import weft.fabric.spi.SettingNames;

/** A fabric's {@link ConnectionManager}. */
final class Connections implements ConnectionManager {
    private final FabricCore fabric;
    private final FabricProvider provider;
    private final OpenDevices devices;
    private final List<Consumer<ConnectionEvent>> observers = new CopyOnWriteArrayList<>();

    Connections(FabricCore fabric, FabricProvider provider, OpenDevices devices) {
        this.fabric = fabric;
        this.provider = provider;
        this.devices = devices;
    }

    @Override
    public Listener listen(Address local, EndpointOptions options) throws FabricException {
        check(options, Setting.Scope.LISTENER);
        return RequestQueue.listen(fabric, local, devices.at(local), options);
    }

    @Override
    public Endpoint connect(Address remote, CompletionQueue queue, EndpointOptions options) throws FabricException {
        check(options, Setting.Scope.CONNECTING_ENDPOINT);
        ProgressQueue progress = fabric.own(queue);
        DeviceChoice choice = new DeviceChoice(devices.at(remote).all(), fabric.lookUp(remote));
        BaseEndpoint endpoint = BaseEndpoint.create(fabric, progress, options, remote);
        endpoint.connect(choice);
        return endpoint;
    }

    @Override
    public DatagramEndpoint bind(Address local, CompletionQueue queue, EndpointOptions options) throws FabricException {
        if (!fabric.capabilities().contains(Capability.DATAGRAMS)) {
            throw new UnsupportedOperationException(fabric.provider() + " has no datagrams");
        }
        check(options, Setting.Scope.DATAGRAM_ENDPOINT);
        InetSocketAddress socket = fabric.lookUp(local);
        List<Device> allowed = devices.at(local).all();
        try {
            return fabric.protocol().bind(socket, allowed, fabric.own(queue), options);
        } catch (IOException e) {
            throw Failures.cannot("bind " + local, e);
        }
    }

    @Override
    public Runnable subscribe(Consumer<ConnectionEvent> observer) {
        observers.add(observer);
        return () -> observers.remove(observer);
    }

    @Override
    public List<ConnectionInfo> list() {
        List<ConnectionInfo> lines = new ArrayList<>();
        fabric.members().forEach(member -> member.list(lines));
        return List.copyOf(lines);
    }

    void publish(Endpoint endpoint, EndpointState state, @Nullable FabricException failure) {
        for (Consumer<ConnectionEvent> observer : observers) {
            ConnectionEvent event = new ConnectionEvent(endpoint, state, failure);
            fabric.host().execute(() -> {
                if (observers.contains(observer)) {
                    observer.accept(event);
                }
            });
        }
    }

    private void check(EndpointOptions options, Setting.Scope scope) throws FabricException {
        if ((options.kind() == EndpointKind.DATAGRAM) != (scope == Setting.Scope.DATAGRAM_ENDPOINT)) {
            throw new IllegalArgumentException("bind DATAGRAM endpoints, and listen for or connect the other kinds");
        }
        if (options.sharedReceives() != null && options.kind() != EndpointKind.MESSAGE) {
            throw new IllegalArgumentException("only MESSAGE endpoints can share receives");
        }
        BufferChecks.atMost(options.privateData().length, fabric.limits().privateData(), "private data");
        SettingNames.requireEffective(provider, scope, options.settings().keySet());
        fabric.settings(options);
        fabric.requireOpen();
    }
}
