package weft.conformance.device;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import weft.conformance.internal.Bytes;
import weft.device.ConnectionId;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.device.MemoryRegion;

/** Listening, and both ways of connecting. */
public abstract class ConnectionContract {
    @OnEachDevice
    void privateDataOfEverySizeTravelsBothWays(Rig rig) throws IOException {
        Door door = rig.server.listen();
        for (int share = 0; share <= 2; share++) {
            byte[] question = Bytes.array(rig.limits.requestData() * share / 2, 1);
            byte[] answer = Bytes.array(rig.limits.replyData() * share / 2, 2);
            Port near = rig.client.port().request(door.address(), question, Rig.PATH);
            ConnectionId request = door.next();
            checkPadded(request.requestData(), question);
            Port far = rig.server.port().accept(request, answer, Rig.PATH);
            near.events.expect("established");
            far.events.expect("established");
            checkPadded(near.events.data(), answer);
            assertThat(far.events.data()).isEmpty();
            assertThat(near.id().requestData()).isEmpty();
        }
    }

    private static void checkPadded(byte[] actual, byte[] sent) {
        assertThat(actual).isEqualTo(Arrays.copyOf(sent, Math.max(sent.length, actual.length)));
    }

    @OnEachDevice
    void bothEndsAgreeOnTheAddresses(Rig rig) throws IOException {
        Door door = rig.server.listen();
        assertThat(door.address().getAddress()).isEqualTo(rig.server.address);
        Set<InetSocketAddress> callers = new HashSet<>();
        for (int i = 0; i < 4; i++) {
            Port near = rig.client.port().request(door.address(), Rig.NO_DATA, Rig.PATH);
            Port far = rig.server.port().accept(door.next(), Rig.NO_DATA, Rig.PATH);
            near.events.expect("established");
            assertThat(near.id().remoteAddress())
                    .isEqualTo(door.address())
                    .isEqualTo(far.id().localAddress());
            assertThat(far.id().remoteAddress()).isEqualTo(near.id().localAddress());
            callers.add(far.id().remoteAddress());
        }
        assertThat(callers).hasSize(4);
    }

    @OnEachDevice
    void aPortIsExclusiveUntilItsListenerIsClosed(Rig rig) throws IOException {
        Door door = rig.server.listen();
        InetSocketAddress address = door.address();
        assertThat(address.getPort()).isPositive();
        for (int i = 0; i < 5; i++) {
            assertThatThrownBy(() -> new Door(rig.server, address))
                    .satisfies(AdapterContract.fault(Fault.ADDRESS_IN_USE));
            rig.server.release(door.listener);
            door = new Door(rig.server, address);
        }
    }

    @OnEachDevice
    void nobodyListeningFails(Rig rig) throws IOException {
        Door door = rig.server.listen();
        InetSocketAddress address = door.address();
        rig.server.release(door.listener);
        Port near = rig.client.port();
        if (near.tryToResolve(address)) {
            near.id().connect(Rig.NO_DATA, Rig.PATH);
            near.events.expect("failed");
        }
        assertThat(near.events.failure()).satisfies(AdapterContract.fault(Fault.NO_LISTENER));
    }

    @OnEachDevice
    void aRejectionCarriesData(Rig rig) throws IOException {
        Door door = rig.server.listen();
        Port near = rig.client.port().request(door.address(), Rig.NO_DATA, Rig.PATH);
        byte[] reason = Bytes.array(rig.limits.replyData(), 3);
        ConnectionId request = door.next();
        rig.server.disown(request);
        request.reject(reason);
        near.events.expect("rejected");
        checkPadded(near.events.data(), reason);
    }

    @OnEachDevice
    void closingAnUnansweredRequestRejectsIt(Rig rig) throws IOException {
        Door door = rig.server.listen();
        Port near = rig.client.port().request(door.address(), Rig.NO_DATA, Rig.PATH);
        rig.server.release(door.next());
        near.events.expect("rejected");
    }

    @OnEachDevice
    void aRequestCanBeAnsweredLaterAndOutlivesItsListener(Rig rig) throws IOException {
        Door door = rig.server.listen();
        Port near = rig.client.port().request(door.address(), Rig.NO_DATA, Rig.PATH);
        ConnectionId request = door.next();
        rig.server.release(door.listener);
        near.events.expectNothing();
        Port far = rig.server.port().accept(request, Rig.NO_DATA, Rig.PATH);
        near.events.expect("established");
        exchange(near, far);
    }

    @OnEachDevice
    void acceptingACallerThatGaveUpThrowsOrEnds(Rig rig) throws IOException {
        Door door = rig.server.listen();
        Port near = rig.client.port().request(door.address(), Rig.NO_DATA, Rig.PATH);
        ConnectionId request = door.next();
        near.close();
        rig.settle();
        Port far = rig.server.port();
        try {
            far.accept(request, Rig.NO_DATA, Rig.PATH);
        } catch (DeviceException e) {
            assertThat(e.getMessage()).isNotBlank();
            return;
        }
        String event = far.events.next();
        assertThat(event.equals("established") ? far.events.next() : event).isIn("failed", "rejected", "disconnected");
    }

    @OnEachDevice
    void givingUpAtAnyStageHarmsNoLaterConnection(Rig rig) throws IOException {
        Door door = rig.server.listen();
        rig.client.device.resolve(door.address(), new Events(rig.client)).close();
        rig.client.port().resolve(door.address()).close();
        rig.client.port().request(door.address(), Rig.NO_DATA, Rig.PATH).close();
        rig.settle();
        Rig.Link link = rig.connect();
        exchange(link.near(), link.far());
    }

    @OnEachDevice
    void theAcceptorMayPostAtOnceIntoReceivesPostedBeforeConnecting(Rig rig) throws IOException {
        MemoryRegion target = rig.client.allocate(100);
        Door door = rig.server.listen();
        Port near = rig.client.port();
        near.preparation = port -> port.receive(1, target, 0, 100);
        near.request(door.address(), Rig.NO_DATA, Rig.PATH);
        Port far = rig.server.port().accept(door.next(), Rig.NO_DATA, Rig.PATH);
        far.send(2, rig.server.filled(100), 100);
        near.expectReceived(1, 100);
        far.expectSent(2);
        Bytes.check(target.segment().asSlice(0, 100), 0);
    }

    @OnEachDevice
    void postingBeforeConnectingThrows(Rig rig) throws IOException {
        Port byAddress = rig.client.port().create();
        Port byIdentifier = rig.client.port().resolve(rig.server.listen().address());
        assertThatThrownBy(() -> byAddress.nudge(1, 0)).isInstanceOf(IllegalStateException.class);
        assertThatThrownBy(() -> byIdentifier.nudge(1, 0)).isInstanceOf(IllegalStateException.class);
    }

    @OnEachDevice
    void eitherEndsCloseReachesTheOther(Rig rig) throws IOException {
        Rig.Link first = rig.connect();
        Rig.Link second = rig.connect();
        first.near().close();
        first.far().events.expect("disconnected");
        exchange(second.near(), second.far());
        second.far().close();
        second.near().events.expect("disconnected");
    }

    @OnEachDevice
    void whatHadCompletedCanBePolledOnceDisconnected(Rig rig) throws IOException {
        Rig.Link link = rig.connect();
        MemoryRegion source = rig.client.filled(5000);
        MemoryRegion target = rig.server.allocate(8 * 5000);
        for (int i = 0; i < 8; i++) {
            link.far().receive(i, target, i * 5000L, 5000);
            link.near().send(i, source, 5000);
        }
        // The receiver polls only if the sends cannot complete without that.
        rig.run(rig.stage.moment().toNanos(), () -> link.near().sends.size() == 8, rig.client);
        rig.await("the sends", () -> link.near().sends.size() == 8);
        link.near().close();
        rig.client.release(source);
        link.far().events.expect("disconnected");
        while (rig.server.poll() > 0) {}
        for (int i = 0; i < 8; i++) {
            assertThat(link.far().receives.poll()).isEqualTo(new Done.Received(i, 5000));
            Bytes.check(target.segment().asSlice(i * 5000L, 5000), 0);
        }
    }

    @OnEachDevice
    void pairsConnectFromAddressesInEitherOrderAndMayPostAtOnce(Rig rig) throws IOException {
        for (Side first : List.of(rig.client, rig.server)) {
            Port early = first.port().create();
            Port late =
                    (first.equals(rig.client) ? rig.server : rig.client).port().create();
            late.receive(1, late.side.allocate(64), 0, 64);
            early.pair().connect(late.pair().address(), Rig.PATH);
            early.send(2, first.filled(64), 64);
            rig.settle();
            late.pair().connect(early.pair().address(), Rig.PATH);
            late.expectReceived(1, 64);
            early.expectSent(2);
            exchange(late, early);
        }
    }

    @OnEachDevice
    void manyRequestsAtOnceAreKeptApart(Rig rig) throws IOException {
        Door door = rig.server.listen();
        List<Port> callers = new ArrayList<>();
        for (int i = 0; i < 16; i++) {
            callers.add(rig.client.port().request(door.address(), new byte[] {(byte) i}, Rig.PATH));
        }
        for (int i = 0; i < callers.size(); i++) {
            ConnectionId request = door.next();
            Port near = callers.get(request.requestData()[0]);
            Port far = rig.server.port().accept(request, Rig.NO_DATA, Rig.PATH);
            near.events.expect("established");
            exchange(near, far);
        }
    }

    static void exchange(Port from, Port to) throws IOException {
        MemoryRegion target = to.side.allocate(64);
        to.receive(7, target, 0, 64);
        from.send(8, from.side.filled(64), 64);
        to.expectReceived(7, 64);
        from.expectSent(8);
        Bytes.check(target.segment().asSlice(0, 64), 0);
    }
}
