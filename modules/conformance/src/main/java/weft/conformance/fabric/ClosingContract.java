package weft.conformance.fabric;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static weft.fabric.EndpointKind.MESSAGE;
import static weft.fabric.EndpointKind.STREAM;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import weft.conformance.internal.BufferKind;
import weft.conformance.internal.Bytes;
import weft.conformance.internal.Selection;
import weft.conformance.internal.Victim;
import weft.conformance.rig.FabricRig;
import weft.conformance.rig.Node;
import weft.conformance.rig.OnEachFabric;
import weft.conformance.rig.Op;
import weft.conformance.rig.Peer;
import weft.fabric.CompletionKind;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.EndpointState;
import weft.fabric.Fabric;
import weft.fabric.FabricException;
import weft.fabric.Listener;
import weft.fabric.Reason;

/** Every way for a connection to end. */
public abstract class ClosingContract {
    private static final int CHUNK = 60_000;
    private static final Duration PAST_EVERY_TIME_OUT = Duration.ofSeconds(65);

    @OnEachFabric
    void whatWasAcceptedArrivesBeforeTheEnd(FabricRig rig) throws IOException {
        for (boolean clientCloses : new boolean[] {true, false}) {
            FabricRig.Link link = clientCloses ? rig.connect() : rig.connect().reversed();
            Peer closer = link.near();
            Op pending = closer.receive();
            List<Op> sends = new ArrayList<>();
            for (int i = 0; i < 30; i++) {
                sends.add(closer.send(i % 2 == 0 ? CHUNK : 10));
            }
            closer.endpoint.close();
            closer.endpoint.close();
            Op late = closer.send(Bytes.zeros(1));
            link.far().drain(CHUNK).expect(CompletionKind.END);
            assertThat(link.far().received).isEqualTo(closer.sent);
            for (Op send : sends) {
                send.expect(CompletionKind.SENT);
            }
            late.expectFailure(Reason.CLOSED);
            pending.expectFailure(Reason.CLOSED);
            closer.receive().expectFailure(Reason.CLOSED);
            closer.endpoint.closeAndWait();
            assertThat(closer.endpoint.state()).isEqualTo(EndpointState.CLOSED);
        }
    }

    @OnEachFabric
    void dataCanBeReceivedLongAfterThePeerHasClosed(FabricRig rig) throws IOException {
        FabricRig.Link link = rig.connect();
        link.near().sendAll(100, 1);
        rig.promptly("closing towards a peer that makes no call", link.near().endpoint::closeAndWait);
        link.near().node.fabric.close();
        link.far().awaitState(EndpointState.DISCONNECTED);
        link.far().send(1).expectFailure(Reason.PEER_CLOSED);
        link.far().expect(100);
        link.far().expect(1);
        link.far().receive().expect(CompletionKind.END);
        link.far().receive().expect(CompletionKind.END);
        link.far().endpoint.closeAndWait();
    }

    @OnEachFabric(STREAM)
    void allThatAStreamAcceptedWaitsForAReaderThatStartsAfterTheClose(FabricRig rig) throws IOException {
        // Writes with pauses between them go past the stream's own buffers, and each becomes a message.
        for (int length : new int[] {0, 10, 4000, 8192, 65_536}) {
            FabricRig.Link link = rig.connect();
            Peer writer = link.near();
            for (int i = 0; length > 0 && i < 60; i++) {
                offer(writer, length);
                rig.run(rig.testbed.moment().toNanos() / 20, () -> false);
            }
            int rest = length < 4000 ? 100_000 : length;
            while (rig.run(rig.testbed.moment().toNanos(), () -> offer(writer, rest) > 0)) {}

            writer.endpoint.closeAndWait();
            if (rig.testbed.simulation() != null) {
                rig.testbed.sleep(PAST_EVERY_TIME_OUT.toNanos());
            }
            link.far().read((int) writer.sent);
            link.far().readEnd();
        }
    }

    /** Writes as many of the next bytes as the stream takes now. */
    private static int offer(Peer writer, int length) throws IOException {
        int count = writer.stream().write(Bytes.of(length, writer.sent), 0, length);
        writer.sent += count;
        return count;
    }

    @OnEachFabric
    void bothClosingAtOnceWaitForNoTimeOut(FabricRig rig) throws IOException {
        Listener listener = rig.server().listen();
        for (int round = 0; round < Selection.scaled(20); round++) {
            FabricRig.Link link = rig.connect(listener);
            FabricRig.Link way = round % 2 == 0 ? link : link.reversed();
            for (int i = 0; i < round % 5; i++) {
                way.near().send(1 << (4 * i));
                way.far().send(1 << (4 * i));
            }
            closeTogether(rig, way);
        }
    }

    @OnEachFabric
    void twoStuckSendersThatBothCloseFreeEachOther(FabricRig rig) throws IOException {
        FabricRig.Link link = rig.connect();
        link.near().flood(CHUNK);
        link.far().flood(CHUNK);
        closeTogether(rig, link);
    }

    private static void closeTogether(FabricRig rig, FabricRig.Link link) throws IOException {
        link.near().endpoint.close();
        link.far().endpoint.close();
        rig.promptly("closing", link::closeAndWait);
    }

    @OnEachFabric
    void aStuckSenderIsFreedWhenItsPeerCloses(FabricRig rig) throws IOException {
        FabricRig.Link link = rig.connect();
        Op last = link.near().flood(CHUNK).getLast();
        rig.promptly("closing with unread data", link.far().endpoint::closeAndWait);
        if (last.await().kind() != CompletionKind.SENT) {
            last.expectFailure(Reason.PEER_CLOSED);
        }
        link.near().receive().expect(CompletionKind.END);
    }

    @OnEachFabric
    void aCloseThatStallsFailsAndThePeerSeesNoCleanEnd(FabricRig rig) throws IOException {
        FabricRig.Link link = rig.connect(
                rig.options.withSetting("close_timeout", rig.testbed.moment().toMillis() + "ms"));
        Op last = overfill(link.near());
        rig.promptly("closing", () -> FabricRig.expectFailure(link.near().endpoint::closeAndWait, Reason.TIMED_OUT));
        last.expectFailure(Reason.TIMED_OUT);
        link.far().drain(CHUNK).expectFailure(Reason.CONNECTION_LOST);
    }

    /** Sends more than the peer can take, and returns the last send. */
    private static Op overfill(Peer sender) throws IOException {
        sender.flood(CHUNK);
        return sender.sendMany(100, CHUNK).getLast(); // In case the flood stopped only because the machine is busy.
    }

    @OnEachFabric
    void anAbortIsNeverACleanEnd(FabricRig rig) throws IOException {
        for (int sends : new int[] {0, 1, 20}) {
            FabricRig.Link link = sends == 1 ? rig.connect().reversed() : rig.connect();
            Op pending = link.near().receive();
            link.near().sendMany(sends, CHUNK);
            link.near().endpoint.abort();
            pending.expectFailure(Reason.CLOSED);
            rig.promptly("noticing", () -> link.far().drain(CHUNK).expectFailure(Reason.CONNECTION_LOST));
            link.far().send(1).expectFailure(Reason.CONNECTION_LOST);
            FabricRig.expectFailure(link.far().endpoint::closeAndWait, Reason.CONNECTION_LOST);
            assertThat(link.far().endpoint.state()).isEqualTo(EndpointState.FAILED);
        }
    }

    @OnEachFabric(MESSAGE)
    void aKilledPeerIsNeverACleanEnd(FabricRig rig) throws IOException {
        Node server = rig.server();
        Listener messages = server.listen();
        Listener bytes = server.listen(EndpointOptions.of(EndpointKind.STREAM));
        try (Victim victim = Victim.start(rig.fixture, rig.testbed.client(), messages.address(), bytes.address())) {
            List<Peer> survivors = List.of(server.accept(messages), server.accept(bytes));
            for (Peer survivor : survivors) {
                survivor.expect(Victim.GREETING);
            }
            victim.kill();
            for (Peer survivor : survivors) {
                rig.promptly("noticing", () -> survivor.receive().expectFailure(Reason.CONNECTION_LOST));
            }
        }
    }

    @OnEachFabric
    void closingAQueueClosesItsEndpointsInOrder(FabricRig rig) throws IOException {
        Node node = rig.client().withQueue(8);
        FabricRig.Link link = rig.connectFrom(node);
        Op receive = link.near().receive();
        Op send = link.near().send(CHUNK);
        node.queue.close();
        link.far().expect(CHUNK);
        link.far().receive().expect(CompletionKind.END);
        send.expect(CompletionKind.SENT);
        receive.expectFailure(Reason.CLOSED);
        node.expectEmptyAwait();
    }

    @OnEachFabric
    void closingAFabricLetsAcceptedSendsLeave(FabricRig rig) throws IOException {
        FabricRig.Link link = rig.connect();
        Fabric fabric = rig.client().fabric;
        Listener listener = rig.client().listen();
        MemorySegment source =
                BufferKind.REGION.allocate(fabric, 1000).copyFrom(link.near().next(1000));
        Op send = link.near().send(source);
        rig.promptly("closing", fabric::close);
        link.far().expect(1000);
        link.far().receive().expect(CompletionKind.END);
        send.expect(CompletionKind.SENT);
        FabricRig.expectFailure(() -> listener.await(Duration.ofSeconds(1)), Reason.CLOSED);
        FabricRig.expectFailure(() -> fabric.createQueue(1), Reason.CLOSED);
        FabricRig.expectFailure(() -> fabric.allocate(1), Reason.CLOSED);
        FabricRig.expectFailure(rig.client()::listen, Reason.CLOSED);
    }

    @OnEachFabric
    void closingAFabricThrowsIfItDropsAcceptedData(FabricRig rig) throws IOException {
        for (boolean closedEarlier : new boolean[] {false, true}) {
            Node node = rig.open(
                    rig.testbed.client(),
                    Map.of("close_timeout", rig.testbed.moment().toMillis() + "ms"));
            FabricRig.Link link = rig.connectFrom(node);
            overfill(link.near());
            if (closedEarlier) {
                link.near().endpoint.close();
                link.near().awaitState(EndpointState.FAILED);
            }

            assertThatThrownBy(node.fabric::close)
                    .isInstanceOfSatisfying(
                            UncheckedIOException.class,
                            e -> FabricRig.checkFailure((FabricException) e.getCause(), Reason.TIMED_OUT))
                    .hasMessageContaining("1 connection may not have arrived");
            link.far().drain(CHUNK).expectFailure(Reason.CONNECTION_LOST);
        }
    }

    @OnEachFabric
    void closingAFabricThrowsIfAPeerWasLostDuringAnEarlierClose(FabricRig rig) throws IOException {
        Node node = rig.open(rig.testbed.client(), Map.of());
        losePeerWhileClosing(rig, node);

        assertThatThrownBy(node.fabric::close)
                .isInstanceOf(UncheckedIOException.class)
                .hasMessageContaining("1 connection may not have arrived");
    }

    @OnEachFabric
    void anAbortAcceptsTheLossOfAFailedClose(FabricRig rig) throws IOException {
        Node node = rig.open(rig.testbed.client(), Map.of());
        losePeerWhileClosing(rig, node).endpoint.abort();

        assertThatCode(node.fabric::close).doesNotThrowAnyException();
    }

    /** Returns an endpoint of the node whose close has failed with data undelivered. */
    private static Peer losePeerWhileClosing(FabricRig rig, Node node) throws IOException {
        FabricRig.Link link = rig.connectFrom(node);
        overfill(link.near());
        link.near().endpoint.close();
        link.far().endpoint.abort();
        link.near().awaitState(EndpointState.FAILED);
        return link.near();
    }
}
