package weft.conformance.fabric;

import static org.assertj.core.api.Assertions.assertThat;
import static weft.fabric.EndpointKind.MESSAGE;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import weft.conformance.internal.BufferKind;
import weft.conformance.internal.Bytes;
import weft.conformance.internal.Examples;
import weft.conformance.internal.Selection;
import weft.conformance.rig.FabricRig;
import weft.conformance.rig.Node;
import weft.conformance.rig.OnEachFabric;
import weft.conformance.rig.Op;
import weft.conformance.rig.Peer;
import weft.fabric.CompletionKind;
import weft.fabric.EndpointState;
import weft.fabric.Reason;

/** Message endpoints. */
public abstract class MessageContract {
    private static final int LARGE = 1 << 18;

    /** One message, and how far its receive is posted ahead of its send or behind it. */
    private record Message(boolean forward, int length, int slack, boolean receiveFirst, boolean await) {}

    private record Talk(BufferKind source, BufferKind target, List<Message> messages) {}

    private static Arbitrary<Talk> talks(int limit) {
        Arbitrary<Boolean> coin = Arbitraries.of(false, true);
        Arbitrary<Message> messages = Combinators.combine(
                        coin,
                        Examples.sizes(0, limit),
                        Examples.sizes(0, 4096),
                        coin,
                        Arbitraries.of(false, false, true))
                .as(Message::new);
        return Combinators.combine(
                        Arbitraries.of(BufferKind.class),
                        Arbitraries.of(BufferKind.class),
                        messages.list().ofMaxSize(24))
                .as(Talk::new);
    }

    @OnEachFabric(MESSAGE)
    void messagesOfAnySizeInAnyMemoryArriveWholeAndInOrder(FabricRig rig) throws IOException {
        Examples.forAll(12, () -> talks(Math.min(LARGE, rig.provider.limits().message())), talk -> {
            FabricRig.Link link = rig.connect();
            long room = talk.messages().stream()
                    .mapToLong(it -> (long) it.length() + it.slack())
                    .sum();
            Map<Peer, MemorySegment> sources = new HashMap<>();
            Map<Peer, MemorySegment> targets = new HashMap<>();
            for (Peer peer : List.of(link.near(), link.far())) {
                sources.put(peer, Bytes.fill(talk.source().allocate(peer.node.fabric, room), 0));
                targets.put(peer, talk.target().allocate(peer.node.fabric, room));
            }
            List<FabricRig.Step> checks = new ArrayList<>();
            int at = 0;
            for (Message message : talk.messages()) {
                FabricRig.Link way = message.forward() ? link : link.reversed();
                checks.add(post(
                        way,
                        message,
                        Objects.requireNonNull(sources.get(way.near())),
                        Objects.requireNonNull(targets.get(way.far())),
                        at));
                at += message.length() + message.slack();
                if (message.await()) {
                    checks.getLast().run();
                }
            }
            for (FabricRig.Step check : checks) {
                check.run();
            }
            link.closeAndWait();
        });
    }

    private static FabricRig.Step post(
            FabricRig.Link way, Message message, MemorySegment source, MemorySegment target, int at)
            throws IOException {
        int length = message.length();
        Peer to = way.far();
        Node.Posting receiving = context -> to.endpoint.receive(target, at, length + message.slack(), context);
        Op early = message.receiveFirst() ? to.node.post(to.receives, receiving) : null;
        Op send = way.near().post(context -> way.near().endpoint.send(source, at, length, context));
        Op receive = early != null ? early : to.node.post(to.receives, receiving);
        return () -> {
            assertThat(receive.expect(CompletionKind.RECEIVED, length).source()).isEqualTo(to.endpoint.id());
            assertThat(send.expect(CompletionKind.SENT, length).source())
                    .isEqualTo(way.near().endpoint.id());
            Bytes.check(target.asSlice(at, length), at);
            Bytes.checkUntouched(target.asSlice((long) at + length, message.slack()));
        };
    }

    @OnEachFabric
    void aStuckDirectionDoesNotHoldUpTheOther(FabricRig rig) throws IOException {
        for (int length : new int[] {60_000, Math.min(rig.provider.limits().message(), 3 << 20)}) {
            FabricRig.Link link = rig.connect();
            link.far().sendMany(Math.ceilDiv(3 << 20, length), length);
            rig.settle();
            Op send = link.near().send(length);
            link.far().expect(length);
            send.expect(CompletionKind.SENT, length);
            link.near().endpoint.abort();
        }
    }

    @OnEachFabric
    void largeSendsCrossWithoutDeadlock(FabricRig rig) throws IOException {
        int length = Math.min(rig.provider.limits().message(), Selection.scaled(3 << 20) + 1);
        FabricRig.Link link = rig.connect();
        Op there = link.near().send(length);
        Op back = link.far().send(length);
        link.far().expect(length);
        link.near().expect(length);
        there.expect(CompletionKind.SENT, length);
        back.expect(CompletionKind.SENT, length);
    }

    @OnEachFabric
    void manySmallSendsOneWayOutlastAnyCredit(FabricRig rig) throws IOException {
        FabricRig.Link link = rig.connect();
        for (int round = Selection.scaled(10); round > 0; round--) {
            link.near().sendMany(200, 1);
            for (int i = 0; i < 200; i++) {
                link.far().expect(1);
            }
        }
    }

    @OnEachFabric
    void aBufferMayBeReusedOnceItsSendHasCompleted(FabricRig rig) throws IOException {
        FabricRig.Link link = rig.connect();
        MemorySegment buffer = BufferKind.REGION.allocate(rig.client().fabric, 50_000);
        for (int length : new int[] {1, 100, 5000, 50_000}) {
            Op send = link.near()
                    .send(buffer.asSlice(0, length).copyFrom(link.near().next(length)));
            if (rig.run(rig.testbed.moment().toNanos(), send::done)) {
                buffer.fill((byte) 0);
            }
            link.far().expect(length);
            send.expect(CompletionKind.SENT, length);
        }
    }

    @OnEachFabric
    void aPeerThatReceivesNothingHoldsUpOnlyItsOwnSender(FabricRig rig) throws IOException {
        FabricRig.Link stuck = rig.connect();
        FabricRig.Link other = rig.connect();
        List<Op> sends = stuck.near().flood(60_000);
        other.near().tell(other.far(), 60_000);
        stuck.far().tell(stuck.near(), 100);
        for (Op send : sends) {
            stuck.far().expect(60_000);
            send.expect(CompletionKind.SENT);
        }
    }

    @OnEachFabric(MESSAGE)
    void aMessageTooLongForItsReceiveFailsTheConnection(FabricRig rig) throws IOException {
        for (int length : new int[] {10, 100_000}) {
            FabricRig.Link link = rig.connect();
            MemorySegment target = Bytes.zeros(length + 10);
            link.near().tell(link.far(), 3);
            link.near().send(length);
            Op receive = link.far().receive(target.asSlice(0, length - 1));
            receive.expectFailure(Reason.MESSAGE_TOO_LONG);
            assertThat(receive.await().failure())
                    .hasMessageContaining("too long for its receive of " + (length - 1) + " bytes");
            Bytes.checkUntouched(target.asSlice(length - 1));
            link.far().awaitState(EndpointState.FAILED);
            link.far().receive().expect(CompletionKind.FAILED);
            link.near().receive().expect(CompletionKind.FAILED);
            if (rig.fixture.reportsOversizedMessages()) {
                FabricRig.checkFailure(link.near().endpoint.failure(), Reason.MESSAGE_TOO_LONG);
                assertThat(link.near().endpoint.failure())
                        .hasMessageContainingAll(
                                "message of " + length + " bytes", "receive of " + (length - 1) + " bytes");
            }
        }
    }
}
