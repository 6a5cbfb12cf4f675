package weft.conformance.fabric;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static weft.fabric.EndpointKind.MESSAGE;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import weft.conformance.internal.Bytes;
import weft.conformance.rig.FabricRig;
import weft.conformance.rig.OnEachFabric;
import weft.conformance.rig.Op;
import weft.conformance.rig.Peer;
import weft.device.Access;
import weft.fabric.Backpressure;
import weft.fabric.Capability;
import weft.fabric.Claim;
import weft.fabric.CompletionKind;
import weft.fabric.CompletionQueue;
import weft.fabric.Endpoint;
import weft.fabric.FabricException;
import weft.fabric.MessageHandler;
import weft.fabric.Reason;
import weft.fabric.Region;
import weft.fabric.RemoteRegion;

/** Sends that copy at once, claims, and messages that go to a handler. */
public abstract class InPlaceContract {
    private static final int LONGEST = 100_000;

    /** Checks each message against its sender's sequence, and records what came. */
    private static class Inbox implements MessageHandler {
        final Peer peer;
        final List<Integer> lengths = new ArrayList<>();
        int ends;

        Inbox(Peer peer) {
            this.peer = peer;
        }

        @Override
        public void onMessage(Endpoint source, MemorySegment segment, long offset, int length) {
            assertThat(source).isSameAs(peer.endpoint);
            assertThat(ends).as("ends before a message").isZero();
            assertThat(segment.isReadOnly()).isTrue();
            if (length >= Long.BYTES) {
                segment.get(JAVA_LONG, offset); // This throws unless the message is aligned.
            }
            peer.check(segment.asSlice(offset, length));
            lengths.add(length);
        }

        @Override
        public void onEnd(Endpoint source) {
            ends++;
        }

        int poll() {
            return peer.node.queue.poll(this, 5);
        }

        void awaitCount(int count) throws IOException {
            peer.node.rig.await(count + " messages", () -> drain() && lengths.size() >= count);
        }

        void awaitEnd() throws IOException {
            peer.node.rig.await("the end", () -> drain() && ends > 0);
        }

        boolean drain() {
            while (poll() > 0) {}
            return true;
        }
    }

    private static FabricRig.Link connect(FabricRig rig, int longest) throws IOException {
        return rig.connect(rig.options.withInPlaceReceives(longest));
    }

    private static void trySend(Peer peer, int length) throws IOException {
        MemorySegment source = peer.next(length);
        peer.node.rig.await("room", () -> peer.endpoint.trySend(source, 0, length));
    }

    private static MemorySegment bytesOf(Claim claim) {
        return claim.segment().asSlice(claim.offset(), claim.length());
    }

    @OnEachFabric(MESSAGE)
    void everyWayOfSendingReachesTheHandlerWholeAndInOrder(FabricRig rig) throws IOException {
        FabricRig.Link link = connect(rig, LONGEST);
        Peer near = link.near();
        Inbox inbox = new Inbox(link.far());
        Random random = new Random(16);
        List<Integer> lengths = new ArrayList<>();
        for (int i = 0; i < 200; i++) {
            int way = random.nextInt(5);
            int most = random.nextInt(4) > 0 ? 300 : way == 0 ? LONGEST : Endpoint.LONGEST_COPIED;
            int length = random.nextInt(8) == 0 ? most : random.nextInt(most);
            MemorySegment source = near.next(length);
            int split = random.nextInt(length + 1);
            lengths.add(length);
            if (way == 0) {
                near.send(source);
                continue;
            }
            rig.await("room", () -> inbox.drain() && send(near.endpoint, way, source, split));
            source.fill((byte) 0);
        }
        inbox.awaitCount(lengths.size());
        assertThat(inbox.lengths).isEqualTo(lengths);
    }

    private static boolean send(Endpoint endpoint, int way, MemorySegment source, int split) throws FabricException {
        int length = (int) source.byteSize();
        if (way == 1) {
            return endpoint.trySend(source, 0, length);
        }
        if (way == 2) {
            return endpoint.trySend(source, 0, split, source, split, length - split);
        }
        Claim claim = endpoint.tryClaim(way == 3 ? length : split);
        if (claim != null && way == 4) {
            bytesOf(claim).fill((byte) -1);
            claim.abort();
            claim = endpoint.tryClaim(length);
        }
        if (claim != null) {
            bytesOf(claim).copyFrom(source);
            claim.commit();
        }
        return claim != null;
    }

    @OnEachFabric(MESSAGE)
    void aCopiedSendTakesConfinedMemoryAndFillsAPostedReceive(FabricRig rig) throws IOException {
        FabricRig.Link link = rig.connect();
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment source = arena.allocate(100).copyFrom(link.near().next(100));
            assertThat(link.near().endpoint.trySend(source, 0, 100)).isTrue();
        }
        link.far().expect(100);
        link.closeAndWait();
    }

    @OnEachFabric(MESSAGE)
    void aRefusedSendIsWokenByRoomAndAllThatWasAcceptedArrivesBeforeTheEnd(FabricRig rig) throws IOException {
        FabricRig.Link link = connect(rig, Endpoint.LONGEST_COPIED);
        Peer near = link.near();
        int length = 20_000;
        int accepted = 0;
        while (rig.run(
                rig.testbed.moment().toNanos(),
                () -> near.node.await(0) == 0 && near.endpoint.trySend(Bytes.of(length, near.sent), 0, length))) {
            near.sent += length;
            assertThat(++accepted)
                    .as("messages taken for a peer that handles none")
                    .isLessThan(10_000);
        }
        assertThat(near.endpoint.sendBackpressure()).isEqualTo(Backpressure.ENDPOINT_FULL);

        Inbox inbox = new Inbox(link.far());
        inbox.awaitCount(accepted);
        near.node.expectEmptyAwait();
        assertThat(near.endpoint.trySend(near.next(length), 0, length)).isTrue();
        near.endpoint.closeAndWait();
        inbox.awaitEnd();
        assertThat(inbox.lengths).hasSize(accepted + 1);
        rig.settle();
        assertThat(inbox.poll()).isZero();
        assertThat(inbox.ends).isOne();
        assertThat(link.far().endpoint.failure()).isNull();
        FabricRig.expectFailure(() -> link.far().endpoint.trySend(Bytes.zeros(1), 0, 1), Reason.PEER_CLOSED);
        FabricRig.expectFailure(() -> near.endpoint.tryClaim(1), Reason.CLOSED);
    }

    @OnEachFabric(MESSAGE)
    void aWaitEndsForAMessageForACompletionAndForAnAbortedPeer(FabricRig rig) throws IOException {
        FabricRig.Link link = connect(rig, 100);
        Inbox inbox = new Inbox(link.far());
        CompletionQueue queue = link.far().node.queue;
        long patience = rig.testbed.patienceNanos();
        assertThat(queue.await(inbox, 1, 1_000_000)).isZero();
        trySend(link.near(), 10);
        assertThat(queue.await(inbox, 1, patience)).isOne();
        Op send = link.far().send(10);
        rig.promptly(
                "awaiting", () -> assertThat(queue.await(inbox, 1, patience)).isZero());
        send.expect(CompletionKind.SENT);
        link.near().endpoint.abort();
        assertThat(queue.await(inbox, 1, patience)).isOne();
        assertThat(inbox.ends).isOne();
        FabricRig.checkFailure(link.far().endpoint.failure(), Reason.CONNECTION_LOST);
    }

    @OnEachFabric(MESSAGE)
    void endpointsTakeTurnsWithinTheLimit(FabricRig rig) throws IOException {
        List<FabricRig.Link> links = List.of(connect(rig, 100), connect(rig, 100));
        for (int i = 0; i < 6; i++) {
            trySend(links.get(i % 2).near(), 8);
        }
        List<Endpoint> sources = new ArrayList<>();
        rig.settle();
        CompletionQueue queue = rig.server().queue;
        rig.await("six messages", () -> {
            assertThat(queue.poll((source, _, _, _) -> sources.add(source), 1)).isLessThan(2);
            return sources.size() == 6;
        });
        assertThat(sources.subList(0, 3))
                .contains(links.get(0).far().endpoint, links.get(1).far().endpoint);
    }

    @OnEachFabric(MESSAGE)
    void aMessageLongerThanTheLimitFailsTheConnectionAfterTheEarlierOnes(FabricRig rig) throws IOException {
        FabricRig.Link link = connect(rig, 100);
        Inbox inbox = new Inbox(link.far());
        trySend(link.near(), 100);
        trySend(link.near(), 101);
        inbox.awaitEnd();
        assertThat(inbox.lengths).containsExactly(100);
        FabricRig.checkFailure(link.far().endpoint.failure(), Reason.MESSAGE_TOO_LONG);
    }

    @OnEachFabric(MESSAGE)
    void aHandlerMayAnswerThrowAndCloseButNotPoll(FabricRig rig) throws IOException {
        FabricRig.Link link = connect(rig, 100);
        CompletionQueue queue = link.far().node.queue;
        for (int length = 10; length < 14; length++) {
            trySend(link.near(), length);
        }
        Inbox closer = new Inbox(link.far()) {
            @Override
            public void onMessage(Endpoint source, MemorySegment segment, long offset, int length) {
                if (length == 12) {
                    source.close();
                }
                super.onMessage(source, segment, offset, length);
                if (length == 10) {
                    assertThatThrownBy(() -> queue.poll(this, 1)).isInstanceOf(IllegalStateException.class);
                    throw new ArithmeticException();
                }
                if (length == 11) {
                    assertThatCode(() -> assertThat(source.trySend(peer.next(5), 0, 5))
                                    .isTrue())
                            .doesNotThrowAnyException();
                }
            }
        };
        assertThatThrownBy(() -> closer.awaitCount(1)).isInstanceOf(ArithmeticException.class);
        closer.awaitCount(3);
        Inbox answers = new Inbox(link.near());
        answers.awaitEnd();
        assertThat(answers.lengths).containsExactly(5);
        assertThat(closer.poll() + closer.ends).isZero();
        assertThat(closer.lengths).containsExactly(10, 11, 12);
    }

    @OnEachFabric(MESSAGE)
    void anAbandonedClaimAndAStaleViewHarmNoOtherConnection(FabricRig rig) throws IOException {
        FabricRig.Link link = connect(rig, 100);
        Endpoint endpoint = link.near().endpoint;
        trySend(link.near(), 8);
        List<MemorySegment> views = new ArrayList<>();
        rig.await("a message", () -> link.far().node.queue.poll((_, segment, _, _) -> views.add(segment), 1) > 0);
        Claim claim = Objects.requireNonNull(endpoint.tryClaim(64));
        MemorySegment stale = claim.segment();
        assertThatThrownBy(() -> endpoint.tryClaim(1)).isInstanceOf(IllegalStateException.class);
        assertThatThrownBy(() -> endpoint.send(Bytes.zeros(1), 0, 1, 0)).isInstanceOf(IllegalStateException.class);
        link.closeAndWait();
        FabricRig.expectFailure(claim::commit, Reason.CLOSED);

        FabricRig.Link next = connect(rig, 100);
        MemorySegment before = MemorySegment.ofArray(views.getFirst().toArray(JAVA_LONG));
        trySend(next.near(), 100);
        stale.fill((byte) -1);
        new Inbox(next.far()).awaitCount(1);
        assertThat(views.getFirst().mismatch(before)).isEqualTo(-1);
    }

    @OnEachFabric(MESSAGE)
    void aLongMessageBehindAShortOneArrivesHoweverLateThePoll(FabricRig rig) throws IOException {
        FabricRig.Link link = connect(rig, LONGEST);
        FabricRig.Link other = connect(rig, LONGEST);
        trySend(link.near(), 8);
        link.near().send(LONGEST);
        rig.settle();
        trySend(other.near(), 8);
        // The queue may park the first connection during this wait, which takes no message.
        link.far().node.await(rig.testbed.moment().toNanos());
        link.far().node.await(rig.testbed.moment().toNanos());
        int[] count = {0};
        rig.await("three messages", () -> (count[0] += link.far().node.queue.poll((_, _, _, _) -> {}, 9)) == 3);
    }

    @OnEachFabric(MESSAGE)
    void aShallowReceiveQueueLosesNothingAtTheEnd(FabricRig rig) throws IOException {
        FabricRig.Link link = rig.connect(rig.options.withInPlaceReceives(64).withSetting("receive_depth", "4"));
        for (int i = 0; i < 100; i++) {
            trySend(link.near(), 8);
        }
        link.near().endpoint.close();
        rig.settle();
        Inbox inbox = new Inbox(link.far());
        inbox.awaitEnd();
        assertThat(inbox.lengths).hasSize(100);
    }

    @OnEachFabric(MESSAGE)
    void misuseIsRefusedAtOnce(FabricRig rig) throws IOException {
        Endpoint endpoint = connect(rig, 100).near().endpoint;
        MemorySegment large = Bytes.zeros(Endpoint.LONGEST_COPIED + 1);
        assertThatThrownBy(() -> endpoint.trySend(large, 0, Endpoint.LONGEST_COPIED + 1))
                .isInstanceOf(IllegalArgumentException.class);
        assertThatThrownBy(() -> endpoint.trySend(large, 0, 1, large, 0, Endpoint.LONGEST_COPIED))
                .isInstanceOf(IllegalArgumentException.class);
        assertThatThrownBy(() -> endpoint.tryClaim(-1)).isInstanceOf(IllegalArgumentException.class);
        assertThatThrownBy(() -> endpoint.trySend(large, -1, 1)).isInstanceOf(IndexOutOfBoundsException.class);
        assertThatThrownBy(() -> endpoint.receive(large, 0, 1, 0)).isInstanceOf(IllegalStateException.class);
        Claim claim = Objects.requireNonNull(endpoint.tryClaim(1));
        claim.commit();
        assertThatThrownBy(claim::commit).isInstanceOf(IllegalStateException.class);
    }

    @OnEachFabric(value = MESSAGE, needs = Capability.REMOTE_WRITE)
    void aMessageFollowsTheWriteBeforeIt(FabricRig rig) throws IOException {
        FabricRig.Link link = connect(rig, 100);
        int size = 300_000;
        Region region = link.far().node.fabric.allocate(size, Access.REMOTE_WRITE);
        RemoteRegion target = link.far().endpoint.remote().expose(region);
        for (int round = 1; round < 4; round++) {
            int seed = round;
            MemorySegment source = Bytes.of(size, seed);
            Op write = link.near()
                    .post(context -> link.near().endpoint.remote().write(source, 0, size, target, 0, context));
            trySend(link.near(), 1);
            MessageHandler checker = (_, _, _, _) -> Bytes.check(region.segment(), seed);
            rig.await("the message", () -> link.far().node.queue.poll(checker, 1) > 0);
            write.expect(CompletionKind.WRITTEN);
        }
    }
}
