package weft.conformance.fabric;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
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
import weft.conformance.internal.Bytes;
import weft.fabric.CompletionKind;
import weft.fabric.EndpointState;
import weft.fabric.Listener;
import weft.fabric.Reason;
import weft.fabric.SharedReceives;

/** Pools of receives. */
public abstract class SharedReceiveContract {
    /** For the suite. */
    protected SharedReceiveContract() {}

    private record Pool(Rig rig, SharedReceives receives, Listener listener) {
        static Pool open(Rig rig) throws IOException {
            SharedReceives receives = rig.server().fabric.createSharedReceives(rig.server().queue, 4);
            return new Pool(rig, receives, rig.server().listen(rig.options.withSharedReceives(receives)));
        }

        Rig.Link connect() throws IOException {
            return rig.connect(rig.client(), rig.server(), listener, rig.options);
        }

        Op receive(MemorySegment target) throws IOException {
            return rig.server()
                    .post(new ArrayDeque<>(), context -> receives.receive(target, 0, (int) target.byteSize(), context));
        }
    }

    @OnEachFabric(value = MESSAGE, needs = SHARED_RECEIVES)
    void aFewReceivesServeManyEndpointsEachInOrder(Rig rig) throws IOException {
        Pool pool = Pool.open(rig);
        Map<Long, Peer> byId = new HashMap<>();
        for (int i = 0; i < 6; i++) {
            Rig.Link link = pool.connect();
            byId.put(link.far().endpoint.id(), link.far());
            for (int length : new int[] {0, 10, 1000, 30_000}) {
                link.near().send(length);
            }
        }
        for (int i = 0; i < 6 * 4; i++) {
            MemorySegment target = Home.values()[i % 3].allocate(rig.server(), 30_000);
            Op.Outcome outcome = pool.receive(target).expect(CompletionKind.RECEIVED);
            Objects.requireNonNull(byId.get(outcome.source())).check(target.asSlice(0, outcome.length()));
        }
        assertThat(byId.values()).allMatch(peer -> peer.received == 31_010);
    }

    @OnEachFabric(value = MESSAGE, needs = SHARED_RECEIVES)
    void anEndpointThatFailsTakesNoReceiveWithIt(Rig rig) throws IOException {
        Pool pool = Pool.open(rig);
        Rig.Link doomed = pool.connect();
        Rig.Link healthy = pool.connect();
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
    void closingAFullPoolFailsItsReceivesAndEndpoints(Rig rig) throws IOException {
        Pool pool = Pool.open(rig);
        Rig.Link link = pool.connect();
        List<Op> unused = new ArrayList<>();
        for (int i = 0; i < 4; i++) {
            unused.add(pool.receive(Bytes.zeros(8)));
        }
        assertThat(pool.receives().receive(Bytes.zeros(8), 0, 8, 0)).isFalse();
        pool.receives().close();
        for (Op receive : unused) {
            receive.expectFailure(Reason.CLOSED);
        }
        link.far().awaitState(EndpointState.FAILED);
        Rig.checkFailure(link.far().endpoint.failure(), Reason.CLOSED);
    }
}
