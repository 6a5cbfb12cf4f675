package weft.conformance.fabric;

import static org.assertj.core.api.Assertions.assertThat;
import static weft.fabric.Capability.DATAGRAMS;
import static weft.fabric.Capability.REMOTE_READ;
import static weft.fabric.Capability.REMOTE_WRITE;
import static weft.fabric.Capability.SHARED_RECEIVES;
import static weft.fabric.EndpointKind.DATAGRAM;
import static weft.fabric.EndpointKind.MESSAGE;
import static weft.fabric.EndpointKind.STREAM;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import weft.conformance.internal.Bytes;
import weft.conformance.rig.FabricRig;
import weft.conformance.rig.Node;
import weft.conformance.rig.OnEachFabric;
import weft.conformance.rig.Op;
import weft.device.Access;
import weft.fabric.CompletionKind;
import weft.fabric.MessageHandler;

/** The counters say what the program has moved, whichever calls it used, and nothing of the protocol's own traffic. */
public abstract class CountingContract {
    private static final int LONG = 100_000;

    /** Checks a total, and that all of it is on the device under test. */
    private static void expect(Node node, String name, long value) {
        assertThat(node.fabric.counters())
                .containsEntry(name, value)
                .containsEntry(name + "." + node.place.device().name(), value);
    }

    private static void expectMoved(Node from, Node to, long messages, long bytes) {
        expect(from, "messages_sent", messages);
        expect(from, "bytes_sent", bytes);
        expect(to, "messages_received", messages);
        expect(to, "bytes_received", bytes);
    }

    @OnEachFabric
    void postedTrafficIsCountedAndOutlivesItsConnection(FabricRig rig) throws IOException {
        FabricRig.Link link = rig.connect();
        link.near().tell(link.far(), LONG);
        link.near().send(7).expect(CompletionKind.SENT);
        link.far().expect(7);
        long messages = rig.kind == MESSAGE ? 2 : 0;
        expect(rig.client(), "connections_open", 1);
        expectMoved(rig.client(), rig.server(), messages, LONG + 7);

        link.closeAndWait();
        expect(rig.client(), "connections_open", 0);
        expectMoved(rig.client(), rig.server(), messages, LONG + 7);
        expectMoved(rig.server(), rig.client(), 0, 0);
    }

    @OnEachFabric(STREAM)
    void aStreamsCallsAreCountedAndAPeekIsNot(FabricRig rig) throws IOException {
        FabricRig.Link link = rig.connect();
        link.near().write(300);
        rig.await("a byte to peek at", () -> link.far().stream().peek(Bytes.zeros(1), 0, 1) == 1);
        link.far().read(300);
        expectMoved(rig.client(), rig.server(), 0, 300);

        MemorySegment bytes = Bytes.zeros(LONG);
        rig.await("the stream to fill", () -> link.near().stream().write(bytes, 0, LONG) == 0);
        expect(rig.client(), "sends_refused", 1);
    }

    @OnEachFabric(MESSAGE)
    void messagesWithoutCompletionsAreCounted(FabricRig rig) throws IOException {
        FabricRig.Link link = rig.connect(rig.options.withInPlaceReceives(64));
        rig.await("room", () -> link.near().endpoint.trySend(Bytes.zeros(40), 0, 40));
        link.near().send(2).expect(CompletionKind.SENT);
        AtomicInteger handled = new AtomicInteger();
        MessageHandler handler = (_, _, _, _) -> handled.incrementAndGet();
        rig.await("both messages", () -> rig.server().queue.poll(handler, 2) == 0 && handled.get() == 2);
        expectMoved(rig.client(), rig.server(), 2, 42);
    }

    @OnEachFabric(value = MESSAGE, needs = SHARED_RECEIVES)
    void sharedReceivesAreCounted(FabricRig rig) throws IOException {
        SharedReceiveContract.Pool pool = SharedReceiveContract.Pool.open(rig);
        FabricRig.Link link = pool.connect();
        Op send = link.near().send(50);
        pool.expect(1, 50, Map.of(link.far().endpoint.id(), link.far()));
        send.expect(CompletionKind.SENT);
        expectMoved(rig.client(), rig.server(), 1, 50);
    }

    @OnEachFabric
    void pendingAndRefusedPostsAreCounted(FabricRig rig) throws IOException {
        FabricRig.Link link = rig.connect(rig.options.withSetting("receive_depth", "2"));
        link.near().receive();
        link.near().receive();
        assertThat(link.near().endpoint.receive(Bytes.zeros(1), 0, 1, 0)).isFalse();
        expect(rig.client(), "receives_pending", 2);
        expect(rig.client(), "receives_refused", 1);

        link.closeAndWait();
        expect(rig.client(), "receives_pending", 0);
        expect(rig.client(), "receives_refused", 1);
        expect(rig.client(), "messages_received", 0);
    }

    @OnEachFabric(
            value = MESSAGE,
            needs = {REMOTE_WRITE, REMOTE_READ})
    void remoteAccessIsCountedByTheSideThatMakesIt(FabricRig rig) throws IOException {
        var target = RemoteAccessContract.Target.open(rig, true, 4096, Access.REMOTE_WRITE, Access.REMOTE_READ);
        target.write(Bytes.zeros(30), 0).expect(CompletionKind.WRITTEN);
        target.read(Bytes.zeros(20), 0).expect(CompletionKind.READ);
        expect(rig.client(), "bytes_written", 30);
        expect(rig.client(), "bytes_read", 20);
        expectMoved(rig.client(), rig.server(), 0, 0);
    }

    @OnEachFabric(value = DATAGRAM, needs = DATAGRAMS)
    void datagramsAreCounted(FabricRig rig) throws IOException {
        DatagramContract.Mailbox near = DatagramContract.Mailbox.bind(rig, false);
        DatagramContract.Mailbox far = DatagramContract.Mailbox.bind(rig, true);
        near.tell(near.resolve(far.endpoint().localAddress()), far, 9);
        near.endpoint().close();
        expectMoved(rig.client(), rig.server(), 1, 9);
    }
}
