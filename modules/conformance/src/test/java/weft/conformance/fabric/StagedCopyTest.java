package weft.conformance.fabric;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayDeque;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import weft.conformance.Providers;
import weft.conformance.internal.Bytes;
import weft.conformance.internal.Selection;
import weft.conformance.internal.Testbed;
import weft.conformance.rig.FabricRig;
import weft.conformance.rig.Node;
import weft.conformance.rig.Op;
import weft.device.Access;
import weft.device.sim.Personality;
import weft.device.sim.Simulation;
import weft.fabric.CompletionKind;
import weft.fabric.EndpointKind;
import weft.fabric.Region;
import weft.fabric.RemoteRegion;
import weft.fabric.SharedReceives;

/** Long operations on unregistered buffers are copied in slices, between which the queue's lock is free. */
class StagedCopyTest {
    private static final int LENGTH = 5 << 20;
    private static final int PAST_TWO_SLICES = 3 << 20;

    private final Simulation simulation = Simulation.withSeed(Selection.seed());
    private final FabricRig rig = new FabricRig(
            Providers.named("scm"),
            new Testbed(place("10.0.0.2"), place("10.0.0.1"), simulation),
            EndpointKind.MESSAGE);
    private final MemorySegment source = Bytes.zeros(LENGTH).fill((byte) 1);
    private final MemorySegment target = Bytes.zeros(LENGTH).fill((byte) 0);

    private Testbed.Place place(String address) {
        return Testbed.Place.on(simulation.addMachine(address, Personality.INFINIBAND));
    }

    @AfterEach
    void close() {
        rig.close();
    }

    @Test
    void aPostCopiesOnlyTheStartOfItsMessage() throws IOException {
        FabricRig.Link link = rig.connect();
        Op receive = link.far().receive(target);
        link.near().send(source);
        source.set(JAVA_BYTE, PAST_TWO_SLICES, (byte) 2);
        receive.expect(CompletionKind.RECEIVED, LENGTH);
        assertThat(target.mismatch(source)).isEqualTo(-1);
    }

    @Test
    void aReceiveIsFilledInSlicesAndIsNotOvertaken() throws IOException {
        FabricRig.Link link = rig.connect();
        Op first = link.far().receive(target);
        Op second = link.far().receive(rig.server().fabric.allocate(8).segment());
        link.near().send(source);
        link.near().send(8);
        expectSlices(first, CompletionKind.RECEIVED);
        second.expect(CompletionKind.RECEIVED, 8);
    }

    @Test
    void aSharedReceiveIsFilledInSlicesAndIsNotOvertaken() throws IOException {
        Node server = rig.server();
        SharedReceives pool = server.fabric.createSharedReceives(server.queue, 4);
        FabricRig.Link link =
                rig.connect(rig.client(), server, server.listen(rig.options.withSharedReceives(pool)), rig.options);
        ArrayDeque<Op> inOrder = new ArrayDeque<>();
        Op first = server.post(inOrder, context -> pool.receive(target, 0, LENGTH, context));
        Op second = server.post(inOrder, context -> pool.receive(Bytes.zeros(8), 0, 8, context));
        link.near().send(source);
        link.near().send(8);
        link.near().endpoint.close();
        expectSlices(first, CompletionKind.RECEIVED);
        second.expect(CompletionKind.RECEIVED, 8);
    }

    @Test
    void aReadIsFilledInSlices() throws IOException {
        FabricRig.Link link = rig.connect();
        Region region = rig.server().fabric.allocate(LENGTH, Access.REMOTE_READ);
        region.segment().copyFrom(source);
        RemoteRegion remote = link.far().endpoint.remote().expose(region);
        Op read =
                link.near().post(context -> link.near().endpoint.remote().read(target, 0, LENGTH, remote, 0, context));
        expectSlices(read, CompletionKind.READ);
    }

    @Test
    void aCloseDoesNotCutACopyShort() throws IOException {
        FabricRig.Link link = rig.connect();
        MemorySegment message = Bytes.of(32 << 20, 0);
        MemorySegment buffer = Bytes.zeros(32 << 20);
        Op receive = link.far().receive(buffer);
        link.near().send(message);
        link.near().endpoint.closeAndWait();
        receive.expect(CompletionKind.RECEIVED, 32 << 20);
        assertThat(buffer.mismatch(message)).isEqualTo(-1);
    }

    private void expectSlices(Op operation, CompletionKind kind) throws IOException {
        assertThat(simulation.runUntil(() -> target.get(JAVA_BYTE, 0) == 1, Duration.ofSeconds(10)))
                .isTrue();
        assertThat(target.get(JAVA_BYTE, PAST_TWO_SLICES)).isZero();
        operation.expect(kind, LENGTH);
        assertThat(target.mismatch(source)).isEqualTo(-1);
    }
}
