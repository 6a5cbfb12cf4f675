package weft.conformance.device;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static weft.conformance.internal.DeviceTrait.ANY_MEMORY;
import static weft.conformance.internal.DeviceTrait.ATOMICS;
import static weft.conformance.internal.DeviceTrait.IMMEDIATE_DATA;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.List;
import java.util.Set;
import weft.conformance.internal.Bytes;
import weft.conformance.internal.Examples;
import weft.conformance.internal.Selection;
import weft.device.Access;
import weft.device.MemoryRegion;
import weft.device.Post;
import weft.device.ProtectionDomain;
import weft.device.ReliablePair;

/** What each operation of a reliable queue pair does. */
public abstract class TransferContract {
    @OnEachDevice
    void anyMixOfOperationsTakesEffectInOrder(DeviceRig rig) {
        Examples.forAll(25, () -> Script.scripts(rig.limits), script -> {
            try {
                script.run(rig);
            } finally {
                rig.reset();
            }
        });
    }

    @OnEachDevice
    void aReadIsNotOvertakenByTheWriteThatFollowsIt(DeviceRig rig) throws IOException {
        int size = 1 << 16;
        TestPair near = rig.connect().near();
        MemoryRegion remote = rig.server.filled(size);
        MemoryRegion copy = rig.client.allocate(size);
        MemoryRegion zeros = rig.client.allocate(8);
        near.pair().read(1, copy.segment(), 0, size, copy.localKey(), remote.address(), remote.remoteKey(), 0);
        near.write(2, zeros, 8, remote.address() + size - 8, remote.remoteKey());
        near.expectSent(2);
        Bytes.check(copy.segment().asSlice(0, size), 0);
    }

    @OnEachDevice
    void largeOperationsCrossInBothDirectionsAtOnce(DeviceRig rig) throws IOException {
        int size = Math.min(rig.limits.message(), Selection.scaled(3 << 20) + 1);
        DeviceRig.Link link = rig.connect();
        MemoryRegion nearSource = rig.client.filled(size);
        MemoryRegion farSource = rig.server.filled(size);
        MemoryRegion read = rig.client.allocate(size);
        MemoryRegion written = rig.client.register(size, Side.ALL_RIGHTS);
        MemoryRegion received = rig.server.allocate(size);
        link.far().receive(1, received, 0, size);
        link.near().send(2, nearSource, size);
        link.near().read(3, read, size, farSource.address(), farSource.remoteKey());
        link.far().write(4, farSource, size, written.address(), written.remoteKey());
        link.far().expectReceived(1, size);
        link.near().expectSent(2);
        link.near().expectSent(3);
        link.far().expectSent(4);
        ConnectionContract.exchange(link.far(), link.near());
        for (MemoryRegion target : List.of(read, written, received)) {
            Bytes.check(target.segment().asSlice(0, size), 0);
        }
    }

    @OnEachDevice
    void keysAndAddressesOfEmptyOperationsAreNotChecked(DeviceRig rig) throws IOException {
        DeviceRig.Link link = rig.connect();
        ReliablePair pair = link.near().pair();
        MemorySegment nothing = MemorySegment.NULL;
        link.far().flush(link.far().pair().receiveEmpty(1));
        link.near().flush(pair.write(1, nothing, 0, 0, MemoryRegion.NO_KEY, 0xbad0bad0bad0L, 0xbad, Post.SIGNALLED, 0));
        link.near().flush(pair.read(2, nothing, 0, 0, MemoryRegion.NO_KEY, -8, 0xbad, Post.SIGNALLED));
        link.near().flush(pair.send(3, nothing, 0, 0, MemoryRegion.NO_KEY, Post.SIGNALLED, 0));
        link.near().expectSent(1);
        link.near().expectSent(2);
        link.near().expectSent(3);
        link.far().expectReceived(0, 0);
    }

    @OnEachDevice(on = IMMEDIATE_DATA)
    void emptyReceivesTakeImmediateData(DeviceRig rig) throws IOException {
        DeviceRig.Link link = rig.connect();
        ReliablePair pair = link.near().pair();
        link.far().flush(link.far().pair().receiveEmpty(3));
        for (int immediate : new int[] {0, -1, 0x80000180}) {
            link.near()
                    .flush(pair.write(
                            1, MemorySegment.NULL, 0, 0, MemoryRegion.NO_KEY, 1, 2, Post.IMMEDIATE, immediate));
            assertThat(link.far().nextReceive()).isEqualTo(new Done.Immediate(0, 0, immediate, true));
        }
    }

    @OnEachDevice
    void idsKeepAllTheirBits(DeviceRig rig) throws IOException {
        DeviceRig.Link link = rig.connect();
        MemoryRegion source = rig.client.filled(1);
        MemoryRegion target = rig.server.allocate(1);
        for (long id : new long[] {0, -1, Long.MIN_VALUE, Long.MAX_VALUE, 0x0123456789abcdefL}) {
            link.far().receive(id, target, 0, 1);
            link.near().send(~id, source, 1);
            link.far().expectReceived(id, 1);
            link.near().expectSent(~id);
        }
    }

    @OnEachDevice
    void anInlinePostHasReadItsSourceWhenItReturnsOrIsDeclined(DeviceRig rig) throws IOException {
        DeviceRig.Link link = rig.connect();
        ReliablePair pair = link.near().pair();
        int limit = pair.inlineLimit();
        MemoryRegion target = rig.server.allocate(limit + 8192L);
        link.far().receive(1, target, 0, limit + 8192);
        for (int length : new int[] {0, Math.min(1, limit), limit, limit + 1, limit + 8192}) {
            boolean taken;
            try (Arena confined = Arena.ofConfined()) {
                MemorySegment source = Bytes.fill(confined.allocate(length), length);
                taken = pair.send(2, source, 0, length, MemoryRegion.NO_KEY, Post.INLINE | Post.SIGNALLED, 0);
                source.fill((byte) 0);
            }
            if (taken || length <= limit) {
                link.near().flush(taken);
                link.far().expectReceived(1, length);
                link.near().expectSent(2);
                Bytes.check(target.segment().asSlice(0, length), length);
                link.far().receive(1, target, 0, limit + 8192);
            }
        }
    }

    @OnEachDevice
    void anInlinePostThatThrowsHasNoEffect(DeviceRig rig) throws IOException {
        DeviceRig.Link link = rig.connect();
        ReliablePair pair = link.near().pair();
        assumeTrue(pair.inlineLimit() >= 4, "the device grants no inline bytes");
        MemorySegment freed = Bytes.freed(64);
        for (int i = 0; i <= DeviceRig.DEPTH; i++) {
            assertThatThrownBy(() -> pair.send(1, freed, 0, 4, MemoryRegion.NO_KEY, Post.INLINE | Post.SIGNALLED, 0))
                    .isInstanceOf(IllegalStateException.class);
        }
        ConnectionContract.exchange(link.near(), link.far());
    }

    @OnEachDevice(on = ANY_MEMORY)
    void unregisteredMemoryWorksWhereDeclared(DeviceRig rig) throws IOException {
        DeviceRig.Link link = rig.connect();
        int size = 70_000;
        MemorySegment received = Bytes.zeros(size + 3);
        MemorySegment read = Bytes.zeros(size);
        MemorySegment source = Bytes.of(size + 5, -5).asReadOnly();
        MemoryRegion remote = rig.server.allocate(size);
        ReliablePair pair = link.near().pair();
        int none = MemoryRegion.NO_KEY;
        link.far().flush(link.far().pair().receive(1, received, 3, size, none));
        link.near().flush(pair.send(2, source, 5, size, none, 0, 0));
        link.near().flush(pair.write(3, source, 5, size, none, remote.address(), remote.remoteKey(), 0, 0));
        link.near().flush(pair.read(4, read, 0, size, none, remote.address(), remote.remoteKey(), Post.SIGNALLED));
        link.far().expectReceived(1, size);
        link.near().expectSent(4);
        Bytes.check(received.asSlice(3), 0);
        Bytes.check(read, 0);
    }

    @OnEachDevice(on = ATOMICS)
    void atomicsFromSeveralConnectionsLoseNoUpdate(DeviceRig rig) throws IOException {
        MemoryRegion word = rig.server.allocate(Long.BYTES);
        MemoryRegion result = rig.client.allocate(Long.BYTES);
        List<DeviceRig.Link> links = List.of(rig.connect(), rig.connectByAddress(DeviceRig.PATH));
        for (int i = 0; i < DeviceRig.DEPTH; i++) {
            for (DeviceRig.Link link : links) {
                link.near().fetchAdd(i, result, word.address(), word.remoteKey(), -3);
            }
        }
        for (int i = 0; i < DeviceRig.DEPTH; i++) {
            for (DeviceRig.Link link : links) {
                link.near().expectSent(i);
            }
        }
        assertThat(word.segment().get(ValueLayout.JAVA_LONG, 0)).isEqualTo(-3L * 2 * DeviceRig.DEPTH);
    }

    @OnEachDevice
    void memoryOfAnotherDomainCanBeRegistered(DeviceRig rig) throws IOException {
        DeviceRig.Link link = rig.connect();
        ProtectionDomain other = rig.server.ownLast(rig.server.adapter.createDomain());
        MemorySegment memory =
                rig.server.ownLast(other.allocate(8192, Set.of())).segment().asSlice(104, 5000);
        MemoryRegion target = rig.server.ownLast(rig.server.domain.register(memory, Set.of(Access.REMOTE_WRITE)));
        link.near().write(1, rig.client.filled(5000), 5000, target.address(), target.remoteKey());
        link.near().expectSent(1);
        ConnectionContract.exchange(link.near(), link.far());
        Bytes.check(memory, 0);
    }
}
