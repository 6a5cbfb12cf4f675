package weft.conformance.fabric;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static weft.fabric.Capability.SHARED_RECEIVES;
import static weft.fabric.EndpointKind.MESSAGE;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import weft.conformance.internal.BufferKind;
import weft.conformance.internal.Bytes;
import weft.conformance.rig.FabricRig;
import weft.conformance.rig.OnEachFabric;
import weft.conformance.rig.Op;
import weft.conformance.rig.Peer;
import weft.fabric.CompletionKind;
import weft.fabric.EndpointState;
import weft.fabric.Listener;
import weft.fabric.Reason;
import weft.fabric.SharedReceives;

/** Pools of receives. */
public abstract class SharedReceiveContract {
    record Pool(FabricRig rig, SharedReceives receives, Listener listener) {
        static Pool open(FabricRig rig) throws IOException {
            SharedReceives receives = rig.server().fabric.createSharedReceives(rig.server().queue, 4);
            return new Pool(rig, receives, rig.server().listen(rig.options.withSharedReceives(receives)));
        }

        static Pool openHolding(FabricRig rig) throws IOException {
            assumeTrue(
                    rig.testbed.allowsOwnReceives(), "the device cannot hold a closing sender's messages for a pool");
            return open(rig);
        }

        FabricRig.Link connect() throws IOException {
            return rig.connect(listener);
        }

        Op receive(MemorySegment target) throws IOException {
            return rig.server()
                    .post(new ArrayDeque<>(), context -> receives.receive(target, 0, (int) target.byteSize(), context));
        }

        /** Receives messages, and checks each against its source's sequence. */
        void expect(int count, int longest, Map<Long, Peer> byId) throws IOException {
            MemorySegment target = Bytes.zeros(longest);
            for (int i = 0; i < count; i++) {
                Op.Outcome outcome = receive(target).expect(CompletionKind.RECEIVED);
                Objects.requireNonNull(byId.get(outcome.source())).check(target.asSlice(0, outcome.length()));
            }
        }
    }

    @OnEachFabric(value = MESSAGE, needs = SHARED_RECEIVES)
    void aFewReceivesServeManyEndpointsEachInOrder(FabricRig rig) throws IOException {
        Pool pool = Pool.open(rig);
        Map<Long, Peer> byId = new HashMap<>();
        for (int i = 0; i < 6; i++) {
            FabricRig.Link link = pool.connect();
            byId.put(link.far().endpoint.id(), link.far());
            link.near().sendAll(0, 10, 1000, 30_000);
        }
        for (int i = 0; i < 6 * 4; i++) {
            MemorySegment target = BufferKind.values()[i % 3].allocate(rig.server().fabric, 30_000);
            Op.Outcome outcome = pool.receive(target).expect(CompletionKind.RECEIVED);
            Objects.requireNonNull(byId.get(outcome.source())).check(target.asSlice(0, outcome.length()));
        }
        assertThat(byId.values()).allMatch(peer -> peer.received == 31_010);
    }

    @OnEachFabric(value = MESSAGE, needs = SHARED_RECEIVES)
    void aMessageTooLongForThePoolNamesTheReceivesLength(FabricRig rig) throws IOException {
        Pool pool = Pool.open(rig);
        FabricRig.Link link = pool.connect();
        Op receive = pool.receive(Bytes.zeros(9));
        link.near().send(10);
        receive.expectFailure(Reason.MESSAGE_TOO_LONG);
        assertThat(receive.await().failure()).hasMessageContaining("receive of 9 bytes");
        link.near().awaitState(EndpointState.FAILED);
        if (rig.fixture.reportsOversizedMessages()) {
            assertThat(link.near().endpoint.failure()).hasMessageContainingAll("of 10 bytes", "of 9 bytes");
        }
    }

    @OnEachFabric(value = MESSAGE, needs = SHARED_RECEIVES)
    void anEndpointThatFailsTakesNoReceiveWithIt(FabricRig rig) throws IOException {
        Pool pool = Pool.open(rig);
        FabricRig.Link doomed = pool.connect();
        FabricRig.Link healthy = pool.connect();
        assertThatThrownBy(healthy.far()::receive).isInstanceOf(IllegalStateException.class);
        Op receive = pool.receive(Bytes.zeros(100));
        doomed.near().endpoint.abort();
        doomed.far().awaitState(EndpointState.FAILED);
        healthy.near().send(5);
        assertThat(receive.expect(CompletionKind.RECEIVED, 5).source())
                .isEqualTo(healthy.far().endpoint.id());
        healthy.far().tell(healthy.near(), 5);
    }

    @OnEachFabric(value = MESSAGE, needs = SHARED_RECEIVES)
    void sendersThatCloseDoNotWaitForASharedReceive(FabricRig rig) throws IOException {
        Pool pool = Pool.openHolding(rig);
        Map<Long, Peer> byId = new HashMap<>();
        for (int i = 0; i < 3; i++) {
            FabricRig.Link link = pool.connect();
            byId.put(link.far().endpoint.id(), link.far());
            link.near().sendAll(16, 1000 * i);
            rig.promptly("closing", link.near().endpoint::closeAndWait);
            link.far().awaitState(EndpointState.DISCONNECTED);
        }
        pool.expect(6, 2000, byId);
        assertThat(byId.values()).extracting(peer -> peer.received).containsExactlyInAnyOrder(16L, 1016L, 2016L);
    }

    @OnEachFabric(value = MESSAGE, needs = SHARED_RECEIVES)
    void aLongMessageWaitsForItsReceiveWhileAnotherSenderCloses(FabricRig rig) throws IOException {
        Pool pool = Pool.open(rig);
        FabricRig.Link staying = pool.connect();
        FabricRig.Link leaving = pool.connect();
        staying.near().send(2 << 20);
        rig.settle();
        leaving.near().send(16);
        leaving.near().endpoint.close();
        rig.settle();
        pool.expect(2, 2 << 20, byId(staying, leaving));
        staying.far().tell(staying.near(), 5);
    }

    @OnEachFabric(value = MESSAGE, needs = SHARED_RECEIVES)
    void whatThePoolHoldsDoesNotDependOnEarlierReceives(FabricRig rig) throws IOException {
        Pool pool = Pool.openHolding(rig);
        for (int length : new int[] {2 << 20, 16}) {
            FabricRig.Link link = pool.connect();
            link.near().sendMany(2, length);
            rig.promptly("closing", link.near().endpoint::closeAndWait);
            pool.expect(2, 17 << 20, byId(link));
        }
    }

    @OnEachFabric(value = MESSAGE, needs = SHARED_RECEIVES)
    void aSenderThatClosesCostsThePoolsOtherSendersNothing(FabricRig rig) throws IOException {
        for (boolean othersWait : new boolean[] {false, true}) {
            Pool pool = Pool.openHolding(rig);
            FabricRig.Link staying = pool.connect();
            FabricRig.Link leaving = pool.connect();
            Map<Long, Peer> byId = byId(staying, leaving);
            if (othersWait) {
                staying.near().send(200_000);
                rig.settle();
            }
            leaving.near().send(16);
            rig.promptly("closing", leaving.near().endpoint::closeAndWait);
            pool.expect(othersWait ? 2 : 1, 200_000, byId);

            List<MemorySegment> targets = new ArrayList<>();
            List<Op> receives = new ArrayList<>();
            for (int i = 0; i < 3; i++) {
                targets.add(Bytes.zeros(200_000));
                receives.add(pool.receive(targets.getLast()));
            }
            staying.near().sendAll(200_000, 200_000 - 1, 200_000 - 2);
            for (int i = 0; i < 3; i++) {
                receives.get(i).expect(CompletionKind.RECEIVED, 200_000 - i);
                staying.far().check(targets.get(i).asSlice(0, 200_000 - i));
            }
        }
    }

    @OnEachFabric(value = MESSAGE, needs = SHARED_RECEIVES)
    void aClosedSendersMessageThatIsTooLongEndsItsMessagesAlone(FabricRig rig) throws IOException {
        Pool pool = Pool.openHolding(rig);
        FabricRig.Link wordy = pool.connect();
        FabricRig.Link brief = pool.connect();
        wordy.near().sendAll(100, 1);
        wordy.near().endpoint.closeAndWait();
        brief.near().send(8);
        brief.near().endpoint.closeAndWait();

        pool.receive(Bytes.zeros(8)).expectFailure(Reason.MESSAGE_TOO_LONG);
        pool.expect(1, 8, byId(brief));
    }

    @OnEachFabric(value = MESSAGE, needs = SHARED_RECEIVES)
    void aCloseGoesOnOnceThePoolsReceivesAreUsedUp(FabricRig rig) throws IOException {
        Pool pool = Pool.openHolding(rig);
        FabricRig.Link link = pool.connect();
        MemorySegment first = Bytes.zeros(5000);
        Op receive = pool.receive(first);
        link.near().sendMany(3, 5000);
        link.near().endpoint.closeAndWait();
        receive.expect(CompletionKind.RECEIVED, 5000);
        link.far().check(first);
        pool.expect(2, 5000, byId(link));
    }

    @OnEachFabric(value = MESSAGE, needs = SHARED_RECEIVES)
    void closingAFullPoolFailsItsReceivesAndEndpoints(FabricRig rig) throws IOException {
        Pool pool = Pool.open(rig);
        FabricRig.Link link = pool.connect();
        List<Op> unused = new ArrayList<>();
        for (int i = 0; i < 4; i++) {
            unused.add(pool.receive(Bytes.zeros(8)));
        }
        assertThat(pool.receives().receive(Bytes.zeros(8), 0, 8, 0)).isFalse();
        pool.receives().close();
        for (Op receive : unused) {
            receive.expectFailure(Reason.CLOSED);
        }
        link.far().awaitFailure(Reason.CLOSED);
    }

    private static Map<Long, Peer> byId(FabricRig.Link... links) {
        return Stream.of(links)
                .collect(Collectors.toMap(link -> link.far().endpoint.id(), FabricRig.Link::far));
    }
}
