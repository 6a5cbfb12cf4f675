package weft.conformance.device;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static weft.conformance.internal.DeviceTrait.SHARED_RECEIVES;

import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import weft.conformance.internal.Bytes;
import weft.device.MemoryRegion;
import weft.device.SharedReceiveQueue;

/** Shared receive queues. */
public abstract class SharedQueueContract {
    private static final int SLOT = 64;

    /** A shared queue on the server, with a slot of memory for each id. */
    private record Pool(DeviceRig rig, SharedReceiveQueue queue, MemoryRegion memory) {
        static Pool open(DeviceRig rig) throws IOException {
            Side side = rig.server;
            return side.locked(() -> {
                SharedReceiveQueue queue = side.domain.createSharedReceiveQueue(side.queue, DeviceRig.DEPTH);
                side.ownLast(side.guarded(SharedReceiveQueue.class, queue));
                return new Pool(rig, queue, side.allocate(SLOT * DeviceRig.DEPTH));
            });
        }

        boolean post(int id) {
            return rig.server.locked(
                    () -> queue.receive(id, memory.segment(), (long) SLOT * id, SLOT, memory.localKey()));
        }

        DeviceRig.Link connect() throws IOException {
            TestPair far = rig.server.port();
            far.shared = queue;
            return rig.connect(rig.client.port(), far, DeviceRig.PATH);
        }
    }

    @OnEachDevice(on = SHARED_RECEIVES)
    void eachReceiveCompletesOnceAtThePairThatUsedIt(DeviceRig rig) throws IOException {
        Pool pool = Pool.open(rig);
        List<DeviceRig.Link> links = List.of(pool.connect(), pool.connect(), pool.connect());
        MemoryRegion source = rig.client.filled(SLOT);
        for (int round = 0; round < 5; round++) {
            for (int id = 0; id < 12; id++) {
                assertThat(pool.post(id)).isTrue();
            }
            for (int i = 0; i < 12; i++) {
                links.get(i % 3).near().send(i, source, i + 1);
            }
            Set<Long> used = new HashSet<>();
            for (int i = 0; i < 12; i++) {
                Done.Received received = (Done.Received) links.get(i % 3).far().nextReceive();
                links.get(i % 3).near().expectSent(i);
                assertThat(received.length()).isEqualTo(i + 1);
                Bytes.check(pool.memory().segment().asSlice(SLOT * received.id(), i + 1), 0);
                used.add(received.id());
            }
            assertThat(used).hasSize(12);
            pool.memory().segment().fill((byte) 0);
        }
    }

    @OnEachDevice(on = SHARED_RECEIVES)
    void aSendWaitsForThePoolToBeRefilled(DeviceRig rig) throws IOException {
        Pool pool = Pool.open(rig);
        DeviceRig.Link link = pool.connect();
        link.near().send(1, rig.client.filled(8), 8);
        link.far().expectNothing();
        assertThat(pool.post(2)).isTrue();
        link.far().expectReceived(2, 8);
        link.near().expectSent(1);
    }

    @OnEachDevice(on = SHARED_RECEIVES)
    void unusedReceivesStayWhenAPairFailsOrCloses(DeviceRig rig) throws IOException {
        Pool pool = Pool.open(rig);
        DeviceRig.Link doomed = pool.connect();
        DeviceRig.Link healthy = pool.connect();
        assertThat(pool.post(1)).isTrue();
        doomed.far().pair().fail();
        doomed.far().expectNothing();
        doomed.far().close();
        healthy.near().send(2, rig.client.filled(8), 8);
        healthy.far().expectReceived(1, 8);
    }

    @OnEachDevice(on = SHARED_RECEIVES)
    void aPairWithItsOwnReceiveLeavesTheSharedOnesAlone(DeviceRig rig) throws IOException {
        Pool pool = Pool.open(rig);
        assumeTrue(rig.server.locked(pool.queue()::allowsOwnReceives));
        DeviceRig.Link link = pool.connect();
        MemoryRegion source = rig.client.filled(8);
        MemoryRegion own = rig.server.allocate(8);
        assertThat(pool.post(1)).isTrue();
        assertThat(pool.post(2)).isTrue();
        link.near().send(0, source, 8);
        link.far().expectReceived(1, 8);
        for (int id = 7; id < 9; id++) {
            link.far().flush(link.far().pair().receiveOwn(id, own.segment(), 0, 8, own.localKey()));
            link.near().send(id, source, 8);
            link.far().expectReceived(id, 8);
        }
        link.near().send(9, source, 8);
        link.far().expectNothing();
        assertThat(rig.server.locked(
                        () -> pool.queue().withdraw() == 2 && pool.queue().withdraw() == -1))
                .isTrue();
    }

    @OnEachDevice(on = SHARED_RECEIVES)
    void aFullPoolRefusesPosts(DeviceRig rig) throws IOException {
        Pool pool = Pool.open(rig);
        int taken = 0;
        while (taken < 16 * DeviceRig.DEPTH && pool.post(0)) {
            taken++;
        }
        assertThat(taken).isBetween(DeviceRig.DEPTH, 16 * DeviceRig.DEPTH - 1);
    }
}
