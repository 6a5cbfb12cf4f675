package weft.provider.support;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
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
import weft.fabric.FabricException;
import weft.fabric.Listener;
import weft.fabric.spi.FabricProvider;
import weft.fabric.spi.SettingNames;
import weft.provider.support.common.AddressResolver;
import weft.provider.support.common.BufferChecks;
import weft.provider.support.common.FabricMember;
import weft.provider.support.common.Failures;
import weft.provider.support.endpoint.DeviceChoice;
import weft.provider.support.endpoint.EndpointFactory;
import weft.provider.support.endpoint.EndpointLifecycle;
import weft.provider.support.link.ProtocolContext;
import weft.provider.support.progress.ProgressQueue;

/** A fabric's {@link ConnectionManager}. */
final class FabricConnections implements ConnectionManager {
    private final EndpointFactory endpoints;
    private final ProtocolContext context;
    private final FabricProvider provider;
    private final AddressResolver addresses;

    FabricConnections(EndpointFactory endpoints) {
        this.endpoints = endpoints;
        this.context = endpoints.context();
        this.provider = context.provider();
        this.addresses = context.addresses();
    }

    @Override
    public Listener listen(Address local, EndpointOptions options) throws FabricException {
        check(options, Setting.Scope.LISTENER);
        return FabricListener.listen(endpoints, local, addresses.devices().at(local), options);
    }

    @Override
    public Endpoint connect(Address remote, CompletionQueue queue, EndpointOptions options) throws FabricException {
        check(options, Setting.Scope.CONNECTING_ENDPOINT);
        EndpointLifecycle lifecycle = endpoints.create(queue, options, remote);
        lifecycle.connect(
                new DeviceChoice(endpoints.protocol(), addresses.devicesFor(remote), addresses.lookUp(remote)));
        return lifecycle.endpoint();
    }

    @Override
    public DatagramEndpoint bind(Address local, CompletionQueue queue, EndpointOptions options) throws FabricException {
        if (!provider.capabilities().contains(Capability.DATAGRAMS)) {
            throw new UnsupportedOperationException(provider.name() + " has no datagrams");
        }
        check(options, Setting.Scope.DATAGRAM_ENDPOINT);
        InetSocketAddress socket = addresses.lookUp(local);
        List<Device> allowed = addresses.devicesFor(local);
        try {
            return endpoints.protocol().bind(socket, allowed, context.queues().own(queue), options);
        } catch (IOException e) {
            throw Failures.cannot("bind " + local, e);
        }
    }

    @Override
    public Runnable subscribe(Consumer<ConnectionEvent> observer) {
        return endpoints.events().subscribe(observer);
    }

    @Override
    public List<ConnectionInfo> list() {
        // Each queue is locked once for all its members, because every entry may cost the queue's owner a barrier.
        Map<FabricMember, List<ConnectionInfo>> listed = new HashMap<>();
        for (ProgressQueue queue : context.queues().all()) {
            queue.locked(() -> queue.members()
                    .forEach(member -> member.list(listed.computeIfAbsent(member, _ -> new ArrayList<>()))));
        }
        List<ConnectionInfo> lines = new ArrayList<>();
        for (FabricMember member : context.members().all()) {
            if (listed.containsKey(member)) {
                lines.addAll(listed.get(member));
            } else {
                member.list(lines);
            }
        }
        return List.copyOf(lines);
    }

    private void check(EndpointOptions options, Setting.Scope scope) throws FabricException {
        if ((options.kind() == EndpointKind.DATAGRAM) != (scope == Setting.Scope.DATAGRAM_ENDPOINT)) {
            throw new IllegalArgumentException("bind DATAGRAM endpoints, and listen for or connect the other kinds");
        }
        if (options.sharedReceives() != null && options.kind() != EndpointKind.MESSAGE) {
            throw new IllegalArgumentException("only MESSAGE endpoints can share receives");
        }
        BufferChecks.atMost(options.privateData().length, provider.limits().privateData(), "private data");
        SettingNames.requireEffective(provider, scope, options.settings().keySet());
        context.settings(options);
        context.members().requireOpen();
    }
}
