package weft.conformance.fabric;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static weft.fabric.EndpointKind.MESSAGE;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.List;
import weft.conformance.internal.Bytes;
import weft.conformance.rig.FabricRig;
import weft.conformance.rig.Node;
import weft.conformance.rig.OnEachFabric;
import weft.conformance.rig.Op;
import weft.conformance.rig.Peer;
import weft.fabric.Buffers;
import weft.fabric.CompletionKind;
import weft.fabric.Reason;

/** Posting in batches. */
public abstract class BatchContract {
    @OnEachFabric
    void sendEachPostsAsFarAsThereIsRoom(FabricRig rig) throws IOException {
        FabricRig.Link link = rig.connectFrom(rig.client().withQueue(5));
        Peer near = link.near();
        Buffers buffers = Buffers.withCapacity(12);
        for (int i = 0; i < 12; i++) {
            buffers.add(near.next(1 + i * i * i * 9), 0, 1 + i * i * i * 9);
        }
        for (int from = 0; from < 12; ) {
            List<Op> sends = sendEach(near, buffers, from);
            assertThat(sends).hasSize(Math.min(5, 12 - from));
            for (Op send : sends) {
                link.far().expect(buffers.length(from));
                send.expect(CompletionKind.SENT, buffers.length(from++));
            }
        }
    }

    @OnEachFabric(MESSAGE)
    void receiveEachPostsAsFarAsThereIsRoom(FabricRig rig) throws IOException {
        Node small = rig.server().withQueue(5);
        FabricRig.Link link = rig.connect(rig.client(), small, rig.options);
        Peer far = link.far();
        Buffers buffers = Buffers.withCapacity(12);
        for (int i = 0; i < 12; i++) {
            buffers.add(Bytes.zeros(3000), 7, 2993);
            link.near().send(i * i * 20);
        }
        for (int from = 0; from < 12; ) {
            int posted = far.endpoint.receiveEach(buffers, from, small.nextContext() - from);
            assertThat(posted).isEqualTo(Math.min(5, 12 - from));
            for (Op receive : small.posted(far.receives, posted)) {
                int length = from * from * 20;
                receive.expect(CompletionKind.RECEIVED, length);
                far.check(buffers.segment(from++).asSlice(7, length));
            }
        }
    }

    /** A provider may serve a batch at once from what has arrived. */
    @OnEachFabric(MESSAGE)
    void aBatchOfReceivesWaitsBehindAnEarlierOne(FabricRig rig) throws IOException {
        FabricRig.Link link = withMessagesWaiting(rig, 10, 11, 12);
        MemorySegment first = Bytes.zeros(10);
        Op earlier = link.far().receive(first);
        Buffers buffers = Buffers.withCapacity(2).add(Bytes.zeros(11), 0, 11).add(Bytes.zeros(12), 0, 12);
        List<Op> later = receiveEach(link.far(), buffers);
        earlier.expect(CompletionKind.RECEIVED, 10);
        link.far().check(first);
        for (int i = 0; i < 2; i++) {
            later.get(i).expect(CompletionKind.RECEIVED, 11 + i);
            link.far().check(buffers.segment(i));
        }
    }

    @OnEachFabric(MESSAGE)
    void aShortBufferInsideABatchOfReceivesIsNotOverrun(FabricRig rig) throws IOException {
        FabricRig.Link link = withMessagesWaiting(rig, 10, 11);
        MemorySegment second = Bytes.zeros(20);
        Buffers buffers = Buffers.withCapacity(2).add(Bytes.zeros(10), 0, 10).add(second, 0, 10);
        List<Op> receives = receiveEach(link.far(), buffers);
        receives.get(0).expect(CompletionKind.RECEIVED, 10);
        receives.get(1).expectFailure(Reason.MESSAGE_TOO_LONG);
        Bytes.checkUntouched(second.asSlice(10));
    }

    @OnEachFabric(MESSAGE)
    void aClosedArenaInsideABatchOfReceivesFailsThere(FabricRig rig) throws IOException {
        FabricRig.Link link = withMessagesWaiting(rig, 10, 10);
        Buffers buffers = Buffers.withCapacity(2).add(Bytes.zeros(10), 0, 10).add(Bytes.freed(10), 0, 10);
        List<Op> receives = receiveEach(link.far(), buffers);
        receives.get(0).expect(CompletionKind.RECEIVED, 10);
        receives.get(1).expectFailure(Reason.BAD_BUFFER);
    }

    @OnEachFabric
    void aBatchWithAnUnusableBufferPostsNothing(FabricRig rig) throws IOException {
        FabricRig.Link link = rig.connect();
        MemorySegment good = Bytes.zeros(8);
        Buffers buffers =
                Buffers.withCapacity(3).add(good, 0, 8).add(good, 0, 8).add(good.asReadOnly(), 0, 8);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> link.far().endpoint.receiveEach(buffers, 0, 0));
        link.near().tell(link.far(), 8);
    }

    @OnEachFabric
    void aClosedArenaInsideABatchFailsFromThereOn(FabricRig rig) throws IOException {
        FabricRig.Link link = rig.connect();
        Buffers buffers = Buffers.withCapacity(3).add(link.near().next(10), 0, 10);
        buffers.add(Bytes.freed(10), 0, 10).add(Bytes.zeros(10), 0, 10);
        List<Op> sends = sendEach(link.near(), buffers, 0);
        sends.get(1).expectFailure(Reason.BAD_BUFFER);
        sends.get(2).expect(CompletionKind.FAILED);
        link.far().drain(100).expect(CompletionKind.FAILED);
    }

    /** A provider may gather small messages, and report them as sent while it still holds them. */
    @OnEachFabric
    void closingDeliversBatchesThatOutranTheReceiver(FabricRig rig) throws IOException {
        FabricRig.Link link = rig.connect();
        Peer near = link.near();
        Buffers buffers = Buffers.withCapacity(2);
        do {
            assertThat(sendEach(near, buffers.clear().add(near.next(3), 0, 3).add(near.next(5), 0, 5), 0))
                    .hasSize(2);
        } while (near.sent < 5000 && rig.run(rig.testbed.moment().toNanos(), near.sends::isEmpty));
        near.endpoint.close();
        link.far().drain(1 << 16).expect(CompletionKind.END);
        assertThat(link.far().received).isEqualTo(near.sent);
    }

    /** An extra message is sent first and received, so that a provider that reads ahead holds the others. */
    private static FabricRig.Link withMessagesWaiting(FabricRig rig, int... lengths) throws IOException {
        FabricRig.Link link = rig.connect();
        link.near().send(1);
        link.near().sendAll(lengths);
        rig.run(rig.testbed.moment().toNanos(), link.near().sends::isEmpty);
        link.far().expect(1);
        return link;
    }

    private static List<Op> receiveEach(Peer peer, Buffers buffers) {
        int posted = peer.endpoint.receiveEach(buffers, 0, peer.node.nextContext());
        assertThat(posted).isEqualTo(buffers.size());
        return peer.node.posted(peer.receives, posted);
    }

    private static List<Op> sendEach(Peer peer, Buffers buffers, int from) {
        return peer.node.posted(peer.sends, peer.endpoint.sendEach(buffers, from, peer.node.nextContext() - from));
    }
}
