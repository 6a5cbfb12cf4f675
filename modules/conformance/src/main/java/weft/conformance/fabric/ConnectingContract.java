package weft.conformance.fabric;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static weft.fabric.EndpointKind.MESSAGE;
import static weft.fabric.EndpointKind.STREAM;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import weft.conformance.internal.Bytes;
import weft.conformance.rig.FabricRig;
import weft.conformance.rig.OnEachFabric;
import weft.conformance.rig.Op;
import weft.conformance.rig.Peer;
import weft.fabric.Address;
import weft.fabric.CompletionKind;
import weft.fabric.CompletionQueue;
import weft.fabric.ConnectionEvent;
import weft.fabric.ConnectionInfo;
import weft.fabric.ConnectionManager;
import weft.fabric.ConnectionRequest;
import weft.fabric.EndpointOptions;
import weft.fabric.EndpointState;
import weft.fabric.Listener;
import weft.fabric.Reason;

/** Listening, connecting, events and the listing. */
public abstract class ConnectingContract {
    @OnEachFabric
    void bothEndsSayWhoTheyAreAndOnWhichDevice(FabricRig rig) throws IOException {
        String device = rig.testbed.server().device().name();
        Listener listener = rig.server().listen();
        FabricRig.Link link = rig.connect(listener);
        assertThat(listener.address().port()).isPositive();
        assertThat(listener.devices()).containsExactly(device);
        assertThat(link.near().endpoint.remoteAddress())
                .isEqualTo(listener.address().withDevice(device));
        for (Peer peer : List.of(link.near(), link.far())) {
            assertThat(peer.endpoint.state()).isEqualTo(EndpointState.CONNECTED);
            assertThat(peer.endpoint.kind()).isEqualTo(rig.kind);
            assertThat(peer.endpoint.failure()).isNull();
            assertThat(peer.endpoint.peerPrivateData()).isEmpty();
            assertThat(peer.endpoint.remoteAddress().device()).isEqualTo(device);
            assertThat(Objects.requireNonNull(peer.endpoint.localAddress()).device())
                    .isEqualTo(device);
        }
        link.reversed().tellBothWays(10);
    }

    @OnEachFabric(privateData = true)
    void privateDataTravelsBothWaysExactly(FabricRig rig) throws IOException {
        int limit = rig.provider.limits().privateData();
        Listener listener = rig.server().listen();
        for (byte[] data : List.of(new byte[1], Bytes.array(limit / 2, 1), Bytes.array(limit, 2), new byte[limit])) {
            byte[] answer = Bytes.array(data.length, 3);
            Peer near = rig.client().connect(listener.address(), rig.options.withPrivateData(data));
            ConnectionRequest request = rig.server().request(listener);
            assertThat(request.privateData()).isEqualTo(data);
            Peer far = rig.server().adopt(request.accept(rig.server().queue, answer));
            near.endpoint.awaitConnected();
            assertThat(near.endpoint.peerPrivateData()).isEqualTo(answer);
            assertThat(far.endpoint.peerPrivateData()).isEqualTo(data);
            near.tell(far, 5);
        }
    }

    @OnEachFabric(MESSAGE)
    void tooMuchPrivateDataIsRefusedAtOnce(FabricRig rig) throws IOException {
        byte[] excess = new byte[rig.provider.limits().privateData() + 1];
        Listener listener = rig.server().listen();
        assertThatThrownBy(() -> rig.client().connect(listener.address(), rig.options.withPrivateData(excess)))
                .isInstanceOf(IllegalArgumentException.class);
        Peer near = rig.client().connect(listener.address(), rig.options);
        ConnectionRequest request = rig.server().request(listener);
        CompletionQueue queue = rig.server().queue;
        assertThatThrownBy(() -> request.accept(queue, excess)).isInstanceOf(IllegalArgumentException.class);
        near.tell(rig.server().adopt(request.accept(queue)), 5);
        assertThatThrownBy(() -> request.accept(queue)).isInstanceOf(IllegalStateException.class);
    }

    @OnEachFabric
    void aRejectionCarriesDataAndFailsWhatWasPosted(FabricRig rig) throws IOException {
        byte[] why = Bytes.array(rig.provider.limits().privateData(), 4);
        Listener listener = rig.server().listen();
        Peer near = rig.client().connect(listener.address(), rig.options);
        Op send = near.send(10);
        Op receive = near.receive();
        ConnectionRequest request = rig.server().request(listener);
        request.reject(why);
        request.reject(why);
        FabricRig.expectFailure(near.endpoint::awaitConnected, Reason.REJECTED);
        assertThat(near.endpoint.peerPrivateData()).isEqualTo(why);
        send.expectFailure(Reason.REJECTED);
        receive.expectFailure(Reason.REJECTED);
        near.send(10).expectFailure(Reason.REJECTED);
    }

    @OnEachFabric(STREAM)
    void nobodyListeningFailsPromptly(FabricRig rig) throws IOException {
        Listener listener = rig.server().listen();
        listener.close();
        Peer near = rig.client().connect(listener.address(), rig.options);
        rig.promptly("connecting", () -> FabricRig.expectFailure(near.endpoint::awaitConnected, Reason.NO_LISTENER));
        assertThat(near.endpoint.state()).isEqualTo(EndpointState.FAILED);
        FabricRig.checkFailure(near.endpoint.failure(), Reason.NO_LISTENER);
        near.receive().expectFailure(Reason.NO_LISTENER);
    }

    @OnEachFabric(STREAM)
    void aPortIsExclusiveUntilItsListenerIsClosed(FabricRig rig) throws IOException {
        ConnectionManager manager = rig.server().fabric.connections();
        Listener first = rig.server().listen();
        FabricRig.expectFailure(() -> manager.listen(first.address(), rig.options), Reason.ADDRESS_IN_USE);
        FabricRig.Link link = rig.connect(first);
        link.closeAndWait();
        first.close();
        Listener second = manager.listen(first.address(), rig.options);
        link = rig.connect(second);
        link.near().tell(link.far(), 10);
    }

    @OnEachFabric(STREAM)
    void anAddressThatIsNotThisMachinesIsRefused(FabricRig rig) throws IOException {
        ConnectionManager manager = rig.server().fabric.connections();
        Address own = rig.server().anyPort();
        for (Address bad : List.of(
                new Address(own.provider(), own.device(), "192.0.2.1", 0),
                new Address("other", own.device(), own.host(), 0))) {
            FabricRig.expectFailure(() -> manager.listen(bad, rig.options), Reason.BAD_ADDRESS);
        }
    }

    @OnEachFabric(MESSAGE)
    void anUnansweredRequestTimesOutAndAcceptingItLaterDoesNotHang(FabricRig rig) throws IOException {
        Listener listener = rig.server().listen();
        EndpointOptions impatient = rig.options.withTimeout(rig.testbed.moment().multipliedBy(4));
        Peer near = rig.client().connect(listener.address(), impatient);
        rig.promptly("connecting", () -> FabricRig.expectFailure(near.endpoint::awaitConnected, Reason.TIMED_OUT));
        ConnectionRequest late = listener.poll();
        if (late != null) {
            Peer far = rig.server().adopt(late.accept(rig.server().queue));
            assertThat(far.receive().await().kind()).isIn(CompletionKind.FAILED, CompletionKind.END);
        }
    }

    @OnEachFabric
    void operationsMayBePostedBeforeTheConnectionIsUp(FabricRig rig) throws IOException {
        Listener listener = rig.server().listen();
        Peer near = rig.client().connect(listener.address(), rig.options);
        Op first = near.send(100);
        Op second = near.send(70_000);
        MemorySegment answer = Bytes.zeros(1);
        Op receive = near.receive(answer);
        Peer far = rig.server().accept(listener);
        far.send(1);
        far.expect(100);
        far.expect(70_000);
        first.expect(CompletionKind.SENT, 100);
        second.expect(CompletionKind.SENT, 70_000);
        receive.expect(CompletionKind.RECEIVED, 1);
        near.check(answer);
    }

    @OnEachFabric
    void closingWhileConnectingGivesUpUnlessSendsWait(FabricRig rig) throws IOException {
        Peer idle = rig.client().connect(rig.server().listen().address(), rig.options);
        Op receive = idle.receive();
        rig.promptly("closing", idle.endpoint::closeAndWait);
        receive.expectFailure(Reason.CLOSED);

        Listener listener = rig.server().listen();
        Peer near = rig.client().connect(listener.address(), rig.options);
        Op send = near.send(100);
        near.endpoint.close();
        Peer far = rig.server().accept(listener);
        far.expect(100);
        far.receive().expect(CompletionKind.END);
        send.expect(CompletionKind.SENT);
        near.awaitState(EndpointState.CLOSED);
    }

    @OnEachFabric(STREAM)
    void closingAListenerRejectsItsQueueAndSparesItsEndpoints(FabricRig rig) throws IOException {
        Listener listener = rig.server().listen();
        assertThat(listener.poll()).isNull();
        assertThat(listener.await(Duration.ofMillis(1))).isNull();
        FabricRig.Link link = rig.connect(listener);
        AtomicInteger queued = new AtomicInteger();
        listener.onRequest(queued::incrementAndGet);
        Peer waiting = rig.client().connect(listener.address(), rig.options);
        rig.await("the listener's action", () -> queued.get() > 0);
        listener.close();
        FabricRig.expectFailure(waiting.endpoint::awaitConnected, Reason.REJECTED);
        FabricRig.expectFailure(() -> listener.await(Duration.ofSeconds(1)), Reason.CLOSED);
        link.near().tell(link.far(), 10);
    }

    @OnEachFabric(STREAM)
    void requestsBeyondTheBacklogAreRejected(FabricRig rig) throws IOException {
        Listener listener = rig.server().listen(rig.options.withSetting("backlog", "2"));
        List<Peer> callers = new ArrayList<>();
        for (int i = 0; i < 3; i++) {
            callers.add(rig.client().connect(listener.address(), rig.options));
        }
        rig.await("a rejection", () -> callers.stream().anyMatch(it -> it.endpoint.failure() != null));
        rig.server().accept(listener);
        rig.server().accept(listener);
        rig.await("the others", () -> callers.stream().allMatch(it -> it.endpoint.state() != EndpointState.CONNECTING));
        assertThat(callers.stream().map(it -> it.endpoint.failure()).filter(Objects::nonNull))
                .singleElement()
                .satisfies(failure -> FabricRig.checkFailure(failure, Reason.REJECTED));
    }

    @OnEachFabric
    void eventsTellEveryChangeInOrder(FabricRig rig) throws IOException {
        List<EndpointState> near = new CopyOnWriteArrayList<>();
        List<EndpointState> far = new CopyOnWriteArrayList<>();
        Runnable unsubscribe = rig.client().fabric.connections().subscribe(event -> near.add(event.state()));
        rig.server().fabric.connections().subscribe(event -> far.add(event.state()));
        FabricRig.Link link = rig.connect();
        link.near().endpoint.closeAndWait();
        link.far().awaitState(EndpointState.DISCONNECTED);
        link.far().endpoint.closeAndWait();
        rig.await("the last events", () -> near.contains(EndpointState.CLOSED) && far.contains(EndpointState.CLOSED));
        assertThat(near).isSorted().doesNotHaveDuplicates().contains(EndpointState.CONNECTED, EndpointState.CLOSING);
        assertThat(far)
                .isSorted()
                .doesNotHaveDuplicates()
                .contains(EndpointState.CONNECTED, EndpointState.DISCONNECTED);

        unsubscribe.run();
        near.clear();
        List<ConnectionEvent> events = new CopyOnWriteArrayList<>();
        rig.server().fabric.connections().subscribe(events::add);
        link = rig.connect();
        link.near().endpoint.abort();
        rig.await("the failure", () -> events.stream().anyMatch(event -> event.state() == EndpointState.FAILED));
        assertThat(events.getLast().endpoint().id())
                .isEqualTo(link.far().endpoint.id());
        FabricRig.checkFailure(events.getLast().failure(), Reason.CONNECTION_LOST);
        assertThat(near).isEmpty();
    }

    @OnEachFabric(MESSAGE)
    void theListingShowsListenersRequestsAndEndpointsUntilTheyAreClosed(FabricRig rig) throws IOException {
        ConnectionManager manager = rig.server().fabric.connections();
        Listener listener = rig.server().listen();
        assertThat(manager.list()).singleElement().satisfies(line -> {
            assertThat(line.direction()).isEqualTo(ConnectionInfo.Direction.LISTENING);
            assertThat(Objects.requireNonNull(line.local()).port())
                    .isEqualTo(listener.address().port());
        });
        Peer near = rig.client().connect(listener.address(), rig.options);
        rig.await(
                "the request",
                () -> manager.list().stream().anyMatch(it -> it.direction() == ConnectionInfo.Direction.INCOMING));
        Peer far = rig.server().accept(listener);
        near.tell(far, 1);
        listener.close();
        checkListed(far, ConnectionInfo.Direction.INCOMING);
        checkListed(near, ConnectionInfo.Direction.OUTGOING);
        near.endpoint.closeAndWait();
        far.endpoint.closeAndWait();
        rig.await(
                "empty listings",
                () -> manager.list().isEmpty()
                        && near.node.fabric.connections().list().isEmpty());
    }

    private static void checkListed(Peer peer, ConnectionInfo.Direction direction) {
        assertThat(peer.node.fabric.connections().list())
                .filteredOn(line -> line.id() == peer.endpoint.id())
                .singleElement()
                .satisfies(line -> {
                    assertThat(line.direction()).isEqualTo(direction);
                    assertThat(line.kind()).isEqualTo(peer.endpoint.kind());
                    assertThat(line.remote()).isEqualTo(peer.endpoint.remoteAddress());
                    assertThat(line.state()).isNotBlank();
                });
    }

    @OnEachFabric(MESSAGE)
    void aFabricCanConnectToItselfOnOneQueue(FabricRig rig) throws IOException {
        FabricRig.Link link = rig.connect(rig.server(), rig.server(), rig.options);
        assertThat(link.near().endpoint.id()).isNotEqualTo(link.far().endpoint.id());
        link.near().tell(link.far(), 100_000);
        link.far().tell(link.near(), 1);
    }
}
