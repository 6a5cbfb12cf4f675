package weft.conformance.fabric;

import static org.assertj.core.api.Assertions.assertThat;
import static weft.fabric.EndpointKind.DATAGRAM;
import static weft.fabric.EndpointKind.MESSAGE;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import weft.conformance.fabric.DatagramContract.Mailbox;
import weft.conformance.rig.FabricRig;
import weft.conformance.rig.OnEachFabric;
import weft.conformance.rig.Op;
import weft.conformance.rig.Peer;
import weft.device.Access;
import weft.fabric.Capability;
import weft.fabric.CompletionKind;
import weft.fabric.DatagramEndpoint;
import weft.fabric.Reason;

/** A buffer belongs to the fabric until its operation completes. After that the fabric must not keep it alive. */
public abstract class BufferReleaseContract {
    private static final int[] LENGTHS = {300_000, 5000, 10};

    /** Makes buffers, and knows which of them are still reachable. */
    private static final class Lender {
        private final List<WeakReference<byte[]>> lent = new ArrayList<>();

        MemorySegment lend(int length) {
            byte[] array = new byte[length];
            lent.add(new WeakReference<>(array));
            return MemorySegment.ofArray(array);
        }

        void checkAllReleased() {
            System.gc();
            assertThat(lent.stream().filter(array -> !array.refersTo(null)).count())
                    .as("buffers kept alive, of %d", lent.size())
                    .isZero();
        }
    }

    @OnEachFabric
    void sendsAndReceivesLetGoOfTheirBuffers(FabricRig rig) throws IOException {
        FabricRig.Link link = rig.connect();
        Lender lender = new Lender();
        long due = 0;
        for (int length : LENGTHS) {
            for (int i = 0; i < 3; i++) {
                link.near().send(lender.lend(length));
                due += length;
            }
        }
        while (due > 0) {
            due -= link.far().receive(lender.lend(LENGTHS[0])).received();
        }
        Op small = link.far().receive(lender.lend(10));
        link.near().send(lender.lend(10)).expect(CompletionKind.SENT);
        small.expect(CompletionKind.RECEIVED);
        lender.checkAllReleased();
    }

    @OnEachFabric
    void failedOperationsLetGoOfTheirBuffers(FabricRig rig) throws IOException {
        Lender lender = new Lender();
        for (boolean peerAborts : new boolean[] {false, true}) {
            FabricRig.Link link = rig.connect();
            Peer near = link.near();
            for (int length : LENGTHS) {
                near.receive(lender.lend(length));
                near.send(lender.lend(4 * length));
            }
            (peerAborts ? link.far() : near).endpoint.abort();
            rig.await("the completions", () -> near.sends.isEmpty() && near.receives.isEmpty());
            lender.checkAllReleased();
        }
    }

    @OnEachFabric(
            value = MESSAGE,
            needs = {Capability.REMOTE_WRITE, Capability.REMOTE_READ})
    void remoteOperationsLetGoOfTheirBuffers(FabricRig rig) throws IOException {
        var target = RemoteAccessContract.Target.open(rig, true, LENGTHS[0], Access.REMOTE_READ, Access.REMOTE_WRITE);
        Lender lender = new Lender();
        for (int length : LENGTHS) {
            target.write(lender.lend(length), 0);
            target.read(lender.lend(length), 0);
        }
        rig.await("the completions", target.near().sends::isEmpty);
        lender.checkAllReleased();
    }

    @OnEachFabric(value = MESSAGE, needs = Capability.SHARED_RECEIVES)
    void sharedReceivesLetGoOfTheirBuffers(FabricRig rig) throws IOException {
        var pool = SharedReceiveContract.Pool.open(rig);
        FabricRig.Link link = pool.connect();
        Lender lender = new Lender();
        for (int length : LENGTHS) {
            Op receive = pool.receive(lender.lend(length));
            link.near().send(length);
            receive.expect(CompletionKind.RECEIVED, length);
        }
        lender.checkAllReleased();

        Op unused = pool.receive(lender.lend(10));
        link.far().endpoint.abort();
        pool.receives().close();
        unused.expectFailure(Reason.CLOSED);
        lender.checkAllReleased();
    }

    @OnEachFabric(value = DATAGRAM, needs = Capability.DATAGRAMS)
    void datagramsLetGoOfTheirBuffers(FabricRig rig) throws IOException {
        Mailbox sender = Mailbox.bind(rig, false);
        Mailbox receiver = Mailbox.bind(rig, true);
        DatagramEndpoint.Peer to = sender.resolve(receiver.endpoint().localAddress());
        Lender lender = new Lender();
        for (int i = 0; i < 3; i++) {
            Op receive = receiver.receive(lender.lend(100));
            sender.send(to, lender.lend(100)).expect(CompletionKind.SENT);
            receive.expect(CompletionKind.RECEIVED);
        }
        lender.checkAllReleased();
    }
}
