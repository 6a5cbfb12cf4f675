package weft.conformance.device;

import static org.assertj.core.api.Assertions.assertThat;
import static weft.conformance.internal.DeviceTrait.ANY_MEMORY;
import static weft.conformance.internal.DeviceTrait.ATOMICS;
import static weft.conformance.internal.DeviceTrait.EXCHANGED_ADDRESSES;
import static weft.conformance.internal.DeviceTrait.NOT_READY_RETRIES;
import static weft.conformance.internal.DeviceTrait.REGISTERED_MEMORY;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.EnumSet;
import java.util.Set;
import weft.conformance.internal.Bytes;
import weft.device.Access;
import weft.device.MemoryRegion;
import weft.device.PathOptions;
import weft.device.Post;
import weft.device.ProtectionDomain;
import weft.device.Status;

/** The checks that an adapter makes, and the error state. */
public abstract class FailureContract {
    private static final int SIZE = 8192;

    /** Ways to name memory that is off limits. */
    private enum Trespass {
        WRONG_KEY,
        BEFORE_THE_START,
        ACROSS_THE_END,
        WRAPPING_ADDRESS,
        WITHOUT_THE_RIGHT,
        CLOSED_REGION,
        OTHER_DOMAIN
    }

    @OnEachDevice
    void aRemoteWriteIsChecked(DeviceRig rig) throws IOException {
        checkTrespasses(rig, Access.REMOTE_WRITE);
    }

    @OnEachDevice
    void aRemoteReadIsChecked(DeviceRig rig) throws IOException {
        checkTrespasses(rig, Access.REMOTE_READ);
    }

    @OnEachDevice(on = ATOMICS)
    void anAtomicIsChecked(DeviceRig rig) throws IOException {
        checkTrespasses(rig, Access.REMOTE_ATOMIC);
    }

    private static void checkTrespasses(DeviceRig rig, Access right) throws IOException {
        for (Trespass trespass : Trespass.values()) {
            for (boolean allocated : new boolean[] {true, false}) {
                try {
                    trespass(rig, right, trespass, allocated);
                } catch (AssertionError e) {
                    throw new AssertionError(
                            trespass + " in " + (allocated ? "allocated" : "registered") + " memory", e);
                }
                rig.reset();
            }
        }
    }

    private static void trespass(DeviceRig rig, Access right, Trespass trespass, boolean allocated) throws IOException {
        Side server = rig.server;
        TestPair near = rig.connect().near();
        Set<Access> rights = trespass == Trespass.WITHOUT_THE_RIGHT
                ? EnumSet.of(right == Access.REMOTE_READ ? Access.REMOTE_WRITE : Access.REMOTE_READ)
                : Side.ALL_RIGHTS;
        ProtectionDomain domain =
                trespass == Trespass.OTHER_DOMAIN ? server.ownLast(server.adapter.createDomain()) : server.domain;
        MemoryRegion region = server.ownLast(
                allocated
                        ? domain.allocate(SIZE, rights)
                        : domain.register(Arena.ofAuto().allocate(SIZE, 8), rights));
        MemorySegment memory = region.segment();
        int key = region.remoteKey() ^ (trespass == Trespass.WRONG_KEY ? 0x55 : 0);
        long address = switch (trespass) {
            case BEFORE_THE_START -> region.address() - 8;
            case ACROSS_THE_END -> region.address() + SIZE - (right == Access.REMOTE_ATOMIC ? 0 : 8);
            case WRAPPING_ADDRESS -> -8;
            default -> region.address();
        };
        MemoryRegion local = rig.client.filled(16);
        if (trespass == Trespass.CLOSED_REGION) {
            // This puts the key in the cache of a device that has one.
            near.read(0, rig.client.allocate(16), 16, address, key);
            near.expectSent(0);
            server.release(region);
        }
        switch (right) {
            case REMOTE_WRITE -> near.write(1, local, 16, address, key);
            case REMOTE_READ -> near.read(1, local, 16, address, key);
            case REMOTE_ATOMIC -> near.fetchAdd(1, local, address, key, 1);
        }
        near.flush(near.nudge(2, Post.SIGNALLED));
        near.expectSendFailure(1, Status.REMOTE_ACCESS);
        near.expectSendBehindFailure(2);
        if (!allocated || trespass != Trespass.CLOSED_REGION) {
            Bytes.checkUntouched(memory);
        }
    }

    @OnEachDevice(on = ATOMICS)
    void aMisalignedAtomicFails(DeviceRig rig) throws IOException {
        TestPair near = rig.connect().near();
        MemoryRegion remote = rig.server.allocate(64);
        near.fetchAdd(1, rig.client.allocate(8), remote.address() + 4, remote.remoteKey(), 1);
        near.expectSendFailure(1, Status.REMOTE_INVALID);
        Bytes.checkUntouched(remote.segment());
    }

    @OnEachDevice
    void aReceiveThatIsTooShortFailsAndIsNotOverrun(DeviceRig rig) throws IOException {
        DeviceRig.Link link = rig.connect();
        MemoryRegion target = rig.server.allocate(200);
        link.far().receive(1, target, 0, 99);
        link.far().receive(2, target, 0, 99);
        link.near().send(3, rig.client.filled(100), 100);
        assertThat(link.far().nextReceive()).isEqualTo(new Done.Failed(1, Status.LOCAL_LENGTH));
        assertThat(link.far().nextReceive()).isEqualTo(new Done.Failed(2, Status.FLUSHED));
        Bytes.checkUntouched(target.segment().asSlice(99));
        expectToFailSoon(link.near());
    }

    @OnEachDevice(on = REGISTERED_MEMORY)
    void aLocalBufferOutsideItsRegionFails(DeviceRig rig) throws IOException {
        DeviceRig.Link link = rig.connect();
        MemorySegment memory = rig.client.filled(2 * SIZE).segment();
        MemoryRegion half = rig.client.ownLast(rig.client.domain.register(memory.asSlice(0, SIZE), Set.of()));
        link.far().receive(1, rig.server.allocate(SIZE), 0, SIZE);
        link.near().flush(link.near().pair().send(2, memory, 1, SIZE, half.localKey(), Post.SIGNALLED, 0));
        link.near().expectSendFailure(2, Status.LOCAL_PROTECTION);
    }

    @OnEachDevice(on = ANY_MEMORY)
    void aClosedArenaFailsItsSend(DeviceRig rig) throws IOException {
        DeviceRig.Link link = rig.connect();
        link.far().receive(1, rig.server.allocate(64), 0, 64);
        MemorySegment freed = Bytes.freed(64);
        link.near().flush(link.near().pair().send(2, freed, 0, 64, MemoryRegion.NO_KEY, Post.SIGNALLED, 0));
        link.near().expectSendFailure(2, Status.LOCAL_PROTECTION);
    }

    @OnEachDevice(on = ANY_MEMORY)
    void aClosedArenaFailsItsReceive(DeviceRig rig) throws IOException {
        DeviceRig.Link link = rig.connect();
        try (Arena arena = Arena.ofShared()) {
            link.far().flush(link.far().pair().receive(1, arena.allocate(64), 0, 64, MemoryRegion.NO_KEY));
        }
        link.near().send(2, rig.client.filled(64), 64);
        assertThat(link.far().nextReceive()).isEqualTo(new Done.Failed(1, Status.LOCAL_PROTECTION));
    }

    @OnEachDevice(on = EXCHANGED_ADDRESSES)
    void withoutRetriesAMissingReceiveEndsTheConnection(DeviceRig rig) throws IOException {
        TestPair near = rig.connectByAddress(new PathOptions(0, 4, 4, 7, 0)).near();
        near.send(1, rig.client.filled(8), 8);
        near.expectSendFailure(1, Status.RECEIVER_NOT_READY);
    }

    @OnEachDevice
    void failingFlushesEverythingOutstandingAndLaterInOrder(DeviceRig rig) throws IOException {
        TestPair near = rig.connect().near();
        MemoryRegion memory = rig.client.allocate(64);
        near.receive(1, memory, 0, 8);
        near.flush(near.pair().receiveEmpty(1));
        near.pair().fail();
        near.receive(2, memory, 0, 8);
        near.flush(near.nudge(3, 0));
        near.send(4, memory, 8);
        for (long id : new long[] {1, 0, 2}) {
            assertThat(near.nextReceive()).isEqualTo(new Done.Failed(id, Status.FLUSHED));
        }
        near.expectSendFailure(3, Status.FLUSHED);
        near.expectSendFailure(4, Status.FLUSHED);
        near.expectNothing();
    }

    @OnEachDevice(on = NOT_READY_RETRIES)
    void failingEndsASendThatWaitsForAReceive(DeviceRig rig) throws IOException {
        TestPair near = rig.connect().near();
        near.send(1, rig.client.filled(1 << 20), 1 << 20);
        rig.settle();
        near.pair().fail();
        assertThat(near.nextSend()).isIn(new Done.Failed(1, Status.FLUSHED), new Done.Sent(1));
        near.expectNothing();
    }

    @OnEachDevice(on = EXCHANGED_ADDRESSES)
    void sendingToADestroyedPairFails(DeviceRig rig) throws IOException {
        DeviceRig.Link link = rig.connectByAddress(new PathOptions(0, 4, 4, 1, PathOptions.FOR_EVER));
        ConnectionContract.exchange(link.near(), link.far());
        link.far().close();
        link.near().send(1, rig.client.filled(8), 8);
        link.near().expectSendFailure(1, Status.PEER_GONE);
    }

    @OnEachDevice
    void aClosedPairsHandlerAndBuffersAreLeftAlone(DeviceRig rig) throws IOException {
        DeviceRig.Link link = rig.connect();
        MemoryRegion target = rig.server.allocate(64);
        link.far().receive(1, target, 0, 64);
        link.far().flush(link.far().nudge(2, Post.SIGNALLED));
        rig.server.release(link.far().pair());
        link.near().send(3, rig.client.filled(64), 64);
        link.far().expectNothing();
        assertThat(link.far().broken).isNull();
        Bytes.checkUntouched(target.segment());
    }

    @OnEachDevice
    void oneConnectionsFailureLeavesTheOthersAlone(DeviceRig rig) throws IOException {
        DeviceRig.Link healthy = rig.connect();
        TestPair doomed = rig.connect().near();
        doomed.write(1, rig.client.filled(8), 8, 4096, 0x1234);
        doomed.expectSendFailure(1, Status.REMOTE_ACCESS);
        ConnectionContract.exchange(healthy.near(), healthy.far());
        ConnectionContract.exchange(healthy.far(), healthy.near());
    }

    /** A send may succeed once the peer's device has it, but then the connection fails. */
    private static void expectToFailSoon(TestPair port) {
        if (port.nextSend() instanceof Done.Sent) {
            port.side.rig.await("the sender to learn of the failure", () -> port.broken != null);
        }
    }
}
