package weft.conformance.fabric;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static weft.fabric.Capability.DATAGRAMS;
import static weft.fabric.EndpointKind.DATAGRAM;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import weft.conformance.internal.Bytes;
import weft.conformance.internal.Examples;
import weft.conformance.rig.FabricRig;
import weft.conformance.rig.Node;
import weft.conformance.rig.OnEachFabric;
import weft.conformance.rig.Op;
import weft.fabric.Address;
import weft.fabric.CompletionKind;
import weft.fabric.DatagramEndpoint;
import weft.fabric.FabricException;
import weft.fabric.Reason;

/** Datagram endpoints. They may lose anything, but between two idle ends on one machine they are expected not to. */
public abstract class DatagramContract {
    record Mailbox(Node node, DatagramEndpoint endpoint, Queue<Op> receives) {
        static Mailbox bind(FabricRig rig, boolean onServer) throws IOException {
            Node node = onServer ? rig.server() : rig.client();
            return new Mailbox(
                    node, node.fabric.connections().bind(node.anyPort(), node.queue, rig.options), new ArrayDeque<>());
        }

        DatagramEndpoint.Peer resolve(Address remote) throws FabricException {
            return endpoint.resolve(remote, node.rig.options.timeout());
        }

        /** Sends to different peers may complete in any order, since one may wait to be resolved. */
        Op send(DatagramEndpoint.Peer to, int length) throws IOException {
            return send(to, Bytes.of(length, length));
        }

        Op send(DatagramEndpoint.Peer to, MemorySegment source) throws IOException {
            int length = (int) source.byteSize();
            return node.post(new ArrayDeque<>(), context -> endpoint.send(to, source, 0, length, context));
        }

        Op receive(MemorySegment target) throws IOException {
            return node.post(receives, context -> endpoint.receive(target, 0, (int) target.byteSize(), context));
        }

        long dropped() {
            return node.fabric.counters().getOrDefault("datagrams_dropped", 0L);
        }

        /** Returns the sender that the receiver reports. */
        long tell(DatagramEndpoint.Peer to, Mailbox receiver, int length) throws IOException {
            MemorySegment target = Bytes.zeros(length + 1);
            Op receive = receiver.receive(target);
            send(to, length).expect(CompletionKind.SENT, length);
            long source = receive.expect(CompletionKind.RECEIVED, length).source();
            Bytes.check(target.asSlice(0, length), length);
            return source;
        }
    }

    @OnEachFabric(value = DATAGRAM, needs = DATAGRAMS)
    void datagramsOfAnySizeArriveAndCanBeAnswered(FabricRig rig) throws IOException {
        Mailbox near = Mailbox.bind(rig, false);
        Mailbox far = Mailbox.bind(rig, true);
        int most = Math.min(near.endpoint().maxSize(), far.endpoint().maxSize());
        assertThat(far.endpoint().localAddress().device())
                .isEqualTo(rig.testbed.server().device().name());
        DatagramEndpoint.Peer server = near.resolve(far.endpoint().localAddress());
        near.tell(server, far, most);
        rig.settle();
        Examples.forAll(12, () -> Examples.sizes(0, most), length -> {
            DatagramEndpoint.Peer client = far.endpoint().peer(near.tell(server, far, length));
            assertThat(client).as("the sender").isNotNull();
            assertThat(far.tell(Objects.requireNonNull(client), near, most - length))
                    .isEqualTo(server.id());
        });
        assertThatThrownBy(() -> near.send(server, near.endpoint().maxSize() + 1))
                .isInstanceOf(IllegalArgumentException.class);
    }

    @OnEachFabric(value = DATAGRAM, needs = DATAGRAMS)
    void onePeerFailingAffectsNoOther(FabricRig rig) throws IOException {
        Mailbox near = Mailbox.bind(rig, false);
        Mailbox far = Mailbox.bind(rig, true);
        Mailbox gone = Mailbox.bind(rig, true);
        Address nobody = gone.endpoint().localAddress();
        gone.endpoint().close();
        DatagramEndpoint.Peer missing =
                near.endpoint().resolve(nobody, rig.testbed.moment().multipliedBy(4));
        Op lost = near.send(missing, 1);
        near.tell(near.resolve(far.endpoint().localAddress()), far, 2);
        FabricRig.expectFailure(missing::awaitResolved, Reason.NO_LISTENER, Reason.TIMED_OUT, Reason.UNREACHABLE);
        lost.expectFailure(Reason.NO_LISTENER, Reason.TIMED_OUT, Reason.UNREACHABLE);
    }

    @OnEachFabric(value = DATAGRAM, needs = DATAGRAMS)
    void aDatagramTooLongFailsItsReceiveAlone(FabricRig rig) throws IOException {
        Mailbox near = Mailbox.bind(rig, false);
        Mailbox far = Mailbox.bind(rig, true);
        DatagramEndpoint.Peer server = near.resolve(far.endpoint().localAddress());
        Op receive = far.receive(Bytes.zeros(99));
        near.send(server, 100);
        receive.expectFailure(Reason.MESSAGE_TOO_LONG);
        near.tell(server, far, 100);
    }

    @OnEachFabric(value = DATAGRAM, needs = DATAGRAMS)
    void whatALaggingReceiverLosesIsCounted(FabricRig rig) throws IOException {
        Mailbox near = Mailbox.bind(rig, false);
        Mailbox far = Mailbox.bind(rig, true);
        DatagramEndpoint.Peer server = near.resolve(far.endpoint().localAddress());
        near.tell(server, far, 1);
        rig.settle();
        int sent = 4000;
        MemorySegment bytes = Bytes.zeros(900);
        for (int i = 0; i < sent; i++) {
            // The receiver's queue is not polled meanwhile, so that the device's own buffers overflow too.
            while (!near.endpoint().send(server, bytes, 0, 900, near.node().nextContext())) {
                if (near.node().poll() == 0) {
                    rig.testbed.sleep(10_000);
                }
            }
            near.node().posted(new ArrayDeque<>());
        }
        rig.settle();

        // An adapter, real or simulated, does not tell what it drops itself. Only adapters need registered memory.
        boolean exact = rig.testbed.limits().anyMemory();
        List<Op> receives = new ArrayList<>(List.of(far.receive(bytes)));
        rig.await("every datagram to be received or counted", () -> {
            if (receives.getLast().done()) {
                receives.add(far.receive(bytes));
                return false;
            }
            return exact ? receives.size() - 1 + far.dropped() >= sent : far.dropped() > 0;
        });
        long dropped = far.dropped();
        assertThat(dropped).isBetween(1L, sent - (receives.size() - 1L));
        far.endpoint().close();
        assertThat(far.dropped()).as("after the close").isGreaterThanOrEqualTo(dropped);
    }

    @OnEachFabric(value = DATAGRAM, needs = DATAGRAMS)
    void closingFailsWhatIsPending(FabricRig rig) throws IOException {
        Mailbox near = Mailbox.bind(rig, false);
        Mailbox far = Mailbox.bind(rig, true);
        DatagramEndpoint.Peer server = near.resolve(far.endpoint().localAddress());
        server.awaitResolved();
        assertThat(near.endpoint().peer(server.id())).isNotNull();
        server.close();
        assertThat(near.endpoint().peer(server.id())).isNull();
        Op receive = near.receive(Bytes.zeros(8));
        near.endpoint().close();
        receive.expectFailure(Reason.CLOSED);
        near.receive(Bytes.zeros(8)).expectFailure(Reason.CLOSED);
    }
}
