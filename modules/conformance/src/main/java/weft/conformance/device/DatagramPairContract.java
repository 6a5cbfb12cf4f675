package weft.conformance.device;

import static org.assertj.core.api.Assertions.assertThat;
import static weft.conformance.internal.DeviceTrait.DATAGRAMS;

import java.io.IOException;
import java.util.HashSet;
import java.util.Set;
import weft.conformance.internal.Bytes;
import weft.conformance.internal.Examples;
import weft.device.DatagramPair;
import weft.device.MemoryRegion;
import weft.device.Post;
import weft.device.QueuePairAddress;
import weft.device.QueuePairConfig;
import weft.device.Status;

/** Datagram queue pairs. They may lose anything, but between two idle ends on one machine they are expected not to. */
public abstract class DatagramPairContract {
    private static final int KEY = 0x01234567;
    private static final int HEADER = DatagramPair.HEADER;

    private static final class Mailbox extends WorkRecorder {
        final DatagramPair pair;
        final MemoryRegion outgoing;
        final MemoryRegion incoming;

        Mailbox(Side side, int queueKey) throws IOException {
            super(side);
            int mtu = side.rig.limits.mtu();
            outgoing = side.allocate(mtu);
            incoming = side.allocate((long) HEADER + mtu);
            QueuePairConfig config = new QueuePairConfig(side.queue, this, DeviceRig.DEPTH, DeviceRig.DEPTH, 64);
            DatagramPair created = side.locked(() -> side.domain.createDatagramPair(config, queueKey));
            pair = side.own(side.guarded(DatagramPair.class, created));
        }

        void expect(int room) {
            assertThat(pair.receive(1, incoming.segment(), 0, HEADER + room, incoming.localKey()))
                    .isTrue();
            pair.flush();
        }

        void send(QueuePairAddress to, int length) throws IOException {
            DatagramPair.Route route = side.ownLast(pair.route(to));
            Bytes.fill(outgoing.segment(), length);
            assertThat(pair.send(2, outgoing.segment(), 0, length, outgoing.localKey(), route, Post.SIGNALLED))
                    .isTrue();
            pair.flush();
            expectSent(2);
        }

        QueuePairAddress take(int length) {
            Done done = nextReceive();
            assertThat(done).isInstanceOf(Done.Datagram.class);
            Done.Datagram datagram = (Done.Datagram) done;
            assertThat(datagram.id()).isEqualTo(1);
            assertThat(datagram.length()).isEqualTo(length);
            Bytes.check(incoming.segment().asSlice(HEADER, length), length);
            return datagram.sender();
        }
    }

    @OnEachDevice(on = DATAGRAMS)
    void datagramsOfAnySizeArriveAndCanBeAnswered(DeviceRig rig) throws IOException {
        int mtu = rig.limits.mtu();
        Mailbox near = new Mailbox(rig.client, KEY);
        Mailbox far = new Mailbox(rig.server, KEY);
        Examples.forAll(20, () -> Examples.sizes(0, mtu), length -> {
            near.expect(mtu);
            far.expect(mtu);
            near.send(far.pair.address(), length);
            QueuePairAddress sender = far.take(length);
            assertThat(sender.number()).isEqualTo(near.pair.address().number());
            far.send(sender, mtu - length);
            near.take(mtu - length);
        });
    }

    @OnEachDevice(on = DATAGRAMS)
    void onePairHearsManyAndTellsThemApart(DeviceRig rig) throws IOException {
        Mailbox hub = new Mailbox(rig.server, KEY);
        Set<QueuePairAddress> senders = new HashSet<>();
        for (int i = 1; i <= 4; i++) {
            hub.expect(rig.limits.mtu());
            new Mailbox(i % 2 == 0 ? rig.client : rig.server, KEY).send(hub.pair.address(), i);
            senders.add(hub.take(i));
        }
        assertThat(senders).hasSize(4);
    }

    @OnEachDevice(on = DATAGRAMS)
    void aWrongQueueKeyIsDropped(DeviceRig rig) throws IOException {
        Mailbox far = new Mailbox(rig.server, KEY);
        far.expect(rig.limits.mtu());
        new Mailbox(rig.client, KEY + 1).send(far.pair.address(), 10);
        far.expectNothing();
        new Mailbox(rig.client, KEY).send(far.pair.address(), 11);
        far.take(11);
    }

    @OnEachDevice(on = DATAGRAMS)
    void aReceiverWithoutReceivesOrGoneDoesNotHoldUpTheSender(DeviceRig rig) throws IOException {
        Mailbox near = new Mailbox(rig.client, KEY);
        Mailbox deaf = new Mailbox(rig.server, KEY);
        QueuePairAddress address = deaf.pair.address();
        for (int i = 0; i < 3 * DeviceRig.DEPTH; i++) {
            near.send(address, 100);
        }
        rig.server.release(deaf.pair);
        near.send(address, 100);
        near.send(address, 100);
        Mailbox other = new Mailbox(rig.server, KEY);
        other.expect(rig.limits.mtu());
        near.send(other.pair.address(), 12);
        other.take(12);
    }

    @OnEachDevice(on = DATAGRAMS)
    void aReceiveThatIsTooShortFails(DeviceRig rig) throws IOException {
        Mailbox far = new Mailbox(rig.server, KEY);
        far.expect(99);
        new Mailbox(rig.client, KEY).send(far.pair.address(), 100);
        assertThat(far.nextReceive()).isEqualTo(new Done.Failed(1, Status.LOCAL_LENGTH));
        Bytes.checkUntouched(far.incoming.segment().asSlice(HEADER + 99));
    }

    @OnEachDevice(on = DATAGRAMS)
    void failingFlushesTheReceives(DeviceRig rig) throws IOException {
        Mailbox near = new Mailbox(rig.client, KEY);
        near.expect(100);
        near.pair.fail();
        assertThat(near.nextReceive()).isEqualTo(new Done.Failed(1, Status.FLUSHED));
    }
}
