package weft.conformance.fabric;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static weft.conformance.internal.DeviceTrait.REAL;
import static weft.fabric.EndpointKind.MESSAGE;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import weft.conformance.internal.Bytes;
import weft.conformance.rig.FabricRig;
import weft.conformance.rig.Node;
import weft.conformance.rig.OnEachFabric;
import weft.conformance.rig.Op;
import weft.conformance.rig.Peer;
import weft.fabric.Address;
import weft.fabric.Capability;
import weft.fabric.CompletionKind;
import weft.fabric.ConnectionManager;
import weft.fabric.Endpoint;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.EndpointState;
import weft.fabric.Fabric;
import weft.fabric.Listener;
import weft.fabric.Reason;
import weft.fabric.Region;
import weft.fabric.RemoteRegion;

/** Regions, the program's own memory, and misuse. */
public abstract class MemoryContract {
    @OnEachFabric(MESSAGE)
    void aRegionIsZeroedAlignedAndUnusableOnceFreed(FabricRig rig) throws IOException {
        Fabric fabric = rig.client().fabric;
        Region region = fabric.allocate(5000);
        MemorySegment memory = region.segment();
        assertThat(memory.byteSize()).isEqualTo(5000);
        assertThat(memory.address() % 4096).isZero();
        Bytes.checkUntouched(memory);
        region.close();
        region.close();
        rig.await("the memory to be freed", () -> !memory.scope().isAlive());
        FabricRig.expectFailure(() -> fabric.allocate(1L << 50), Reason.NO_RESOURCES);
    }

    @OnEachFabric
    void aRegionIsNotFreedUnderAnOperation(FabricRig rig) throws IOException {
        Listener listener = rig.server().listen();
        Peer near = rig.client().connect(listener.address(), rig.options);
        Region region = rig.client().fabric.allocate(200_000);
        MemorySegment memory = region.segment().copyFrom(near.next(200_000));
        Op send = near.send(memory);
        region.close();
        rig.server().accept(listener).expect(200_000);
        send.expect(CompletionKind.SENT);
        rig.await("the memory to be freed", () -> !memory.scope().isAlive());
    }

    @OnEachFabric
    void closingAnArenaUnderAReceiveFailsOnlyThatConnection(FabricRig rig) throws IOException {
        FabricRig.Link other = rig.connect();
        for (int length : new int[] {10, 100_000}) {
            FabricRig.Link link = rig.connect();
            Op receive;
            try (Arena arena = Arena.ofShared()) {
                receive = link.far().receive(arena.allocate(length));
            }
            link.near().send(length);
            receive.expectFailure(Reason.BAD_BUFFER);
            link.far().awaitState(EndpointState.FAILED);
            link.near().receive().expect(CompletionKind.FAILED);
        }
        other.near().tell(other.far(), 10);
    }

    @OnEachFabric
    void closingAnArenaUnderASendFailsTheConnection(FabricRig rig) throws IOException {
        for (int length : new int[] {10, 100_000}) {
            Listener listener = rig.server().listen();
            Peer near = rig.client().connect(listener.address(), rig.options);
            Op send;
            try (Arena arena = Arena.ofShared()) {
                send = near.send(arena.allocate(length));
            }
            Op receive = rig.server().accept(listener).receive(Bytes.zeros(length));
            send.expectFailure(Reason.BAD_BUFFER);
            receive.expect(CompletionKind.FAILED);
        }
    }

    @OnEachFabric
    void aBadBufferThrowsAndLeavesTheConnectionAsItWas(FabricRig rig) throws IOException {
        FabricRig.Link link = rig.connect();
        Endpoint endpoint = link.near().endpoint;
        MemorySegment ten = Bytes.zeros(10);
        for (long[] range : new long[][] {{-1, 1}, {0, -1}, {0, 11}, {10, 1}, {Long.MAX_VALUE, 2}}) {
            int length = (int) range[1];
            assertThatThrownBy(() -> endpoint.send(ten, range[0], length, 0))
                    .isInstanceOf(IndexOutOfBoundsException.class);
            assertThatThrownBy(() -> endpoint.receive(ten, range[0], length, 0))
                    .isInstanceOf(IndexOutOfBoundsException.class);
        }
        assertThatThrownBy(() -> endpoint.receive(ten.asReadOnly(), 0, 10, 0))
                .isInstanceOf(IllegalArgumentException.class);
        link.near().send(link.near().next(10).asReadOnly());
        link.far().expect(10);
        link.far().tell(link.near(), 10);
    }

    @OnEachFabric(on = REAL)
    void aConfinedBufferIsRefused(FabricRig rig) throws IOException {
        Endpoint endpoint = rig.connect().near().endpoint;
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment confined = arena.allocate(8);
            assertThatThrownBy(() -> endpoint.send(confined, 0, 8, 0)).isInstanceOf(IllegalArgumentException.class);
            assertThatThrownBy(() -> endpoint.receive(confined, 0, 8, 0)).isInstanceOf(IllegalArgumentException.class);
        }
    }

    @OnEachFabric
    void whatIsNotOfferedThrows(FabricRig rig) throws IOException {
        Endpoint endpoint = rig.connect().near().endpoint;
        Node node = rig.client();
        Set<Capability> offered = node.fabric.capabilities();
        assertThat(offered).isEqualTo(rig.provider.capabilities());
        List<FabricRig.Step> unsupported = new ArrayList<>();
        unsupported.add(rig.kind == MESSAGE ? endpoint::stream : endpoint::remote);
        if (rig.kind == MESSAGE || !offered.contains(Capability.MAPPED_WRITES)) {
            unsupported.add(endpoint::mappedWrites);
        }
        if (!offered.contains(Capability.DATAGRAMS)) {
            unsupported.add(() -> node.fabric
                    .connections()
                    .bind(node.anyPort(), node.queue, EndpointOptions.of(EndpointKind.DATAGRAM)));
        }
        if (!offered.contains(Capability.SHARED_RECEIVES)) {
            unsupported.add(() -> node.fabric.createSharedReceives(node.queue, 4));
        }
        if (rig.kind == MESSAGE && !offered.contains(Capability.ATOMICS)) {
            unsupported.add(() -> endpoint.remote().fetchAdd(new RemoteRegion(0, 8, 0), 0, 1, 0));
        }
        for (FabricRig.Step step : unsupported) {
            assertThatThrownBy(step::run).isInstanceOf(UnsupportedOperationException.class);
        }
    }

    @OnEachFabric(MESSAGE)
    void anotherFabricsQueueAndAMalformedSettingAreRefused(FabricRig rig) throws IOException {
        Address address = rig.server().listen().address();
        ConnectionManager manager = rig.client().fabric.connections();
        assertThatThrownBy(() -> manager.connect(address, rig.server().queue, rig.options))
                .isInstanceOf(IllegalArgumentException.class);
        assertThatThrownBy(() -> rig.client().connect(address, rig.options.withSetting("send_depth", "deep")))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("send_depth");
        assertThat(manager.list()).isEmpty();
    }

    @OnEachFabric(MESSAGE)
    void aSettingThatIsMisspeltOrHasNoEffectIsRefused(FabricRig rig) throws IOException {
        Address address = rig.server().listen().address();
        Map<String, String> complaints = Map.of(
                "send_dept", "the nearest that applies is send_depth",
                "polling_time", "give it to the fabric",
                "monitor.log", "give it to the fabric",
                "config_dir", "give it to the fabric",
                "absent.option", "no installed provider or device");
        complaints.forEach((name, complaint) -> {
            EndpointOptions options = rig.options.withSetting(name, "1");
            assertThatThrownBy(() -> rig.client().connect(address, options))
                    .isInstanceOf(IllegalArgumentException.class)
                    .hasMessageContainingAll(name, complaint);
            assertThatThrownBy(() -> rig.server().listen(options)).hasMessageContainingAll(name, complaint);
        });
        assertThatThrownBy(() -> rig.client().connect(address, rig.options.withSetting("backlog", "1")))
                .hasMessageContaining("backlog has no effect on one connecting endpoint");
        assertThat(rig.client().fabric.connections().list()).isEmpty();
    }
}
