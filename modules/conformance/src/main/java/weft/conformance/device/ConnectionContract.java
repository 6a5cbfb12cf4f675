package weft.conformance.device;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static weft.conformance.internal.DeviceTrait.EXCHANGED_ADDRESSES;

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
import weft.device.Feature;
import weft.device.MemoryRegion;

/** Listening, and both ways of connecting. */
public abstract class ConnectionContract {
    @OnEachDevice
    void privateDataOfEverySizeTravelsBothWays(DeviceRig rig) throws IOException {
        TestListener listener = rig.server.listen();
        for (int share = 0; share <= 2; share++) {
            byte[] question = Bytes.array(rig.limits.requestData() * share / 2, 1);
            byte[] answer = Bytes.array(rig.limits.replyData() * share / 2, 2);
            TestPair near = rig.client.port().request(listener.address(), question, DeviceRig.PATH);
            ConnectionId request = listener.next();
            checkPadded(request.requestData(), question);
            TestPair far = rig.server.port().accept(request, answer, DeviceRig.PATH);
            near.events.expect("established");
            far.events.expect("established");
            checkPadded(near.events.data, answer);
            assertThat(far.events.data).isEmpty();
            assertThat(near.id().requestData()).isEmpty();
        }
    }

    private static void checkPadded(byte[] actual, byte[] sent) {
        assertThat(actual).isEqualTo(Arrays.copyOf(sent, Math.max(sent.length, actual.length)));
    }

    @OnEachDevice
    void bothEndsAgreeOnTheAddresses(DeviceRig rig) throws IOException {
        TestListener listener = rig.server.listen();
        assertThat(listener.address().getAddress()).isEqualTo(rig.server.address);
        Set<InetSocketAddress> callers = new HashSet<>();
        for (int i = 0; i < 4; i++) {
            TestPair near = rig.client.port().request(listener.address(), DeviceRig.NO_DATA, DeviceRig.PATH);
            TestPair far = rig.server.port().accept(listener.next(), DeviceRig.NO_DATA, DeviceRig.PATH);
            near.events.expect("established");
            assertThat(near.id().remoteAddress())
                    .isEqualTo(listener.address())
                    .isEqualTo(far.id().localAddress());
            assertThat(far.id().remoteAddress()).isEqualTo(near.id().localAddress());
            callers.add(far.id().remoteAddress());
        }
        assertThat(callers).hasSize(4);
    }

    @OnEachDevice
    void aPortIsExclusiveUntilItsListenerIsClosed(DeviceRig rig) throws IOException {
        TestListener listener = rig.server.listen();
        InetSocketAddress address = listener.address();
        assertThat(address.getPort()).isPositive();
        for (int i = 0; i < 5; i++) {
            assertThatThrownBy(() -> new TestListener(rig.server, address))
                    .satisfies(AdapterContract.fault(Fault.ADDRESS_IN_USE));
            rig.server.release(listener.bound);
            listener = new TestListener(rig.server, address);
        }
    }

    @OnEachDevice
    void nobodyListeningFails(DeviceRig rig) throws IOException {
        TestListener listener = rig.server.listen();
        InetSocketAddress address = listener.address();
        rig.server.release(listener.bound);
        TestPair near = rig.client.port();
        if (near.tryToResolve(address)) {
            near.id().connect(DeviceRig.NO_DATA, DeviceRig.PATH);
            near.events.expect("failed");
        }
        assertThat(near.events.failure()).satisfies(AdapterContract.fault(Fault.NO_LISTENER));
    }

    @OnEachDevice
    void aRejectionCarriesData(DeviceRig rig) throws IOException {
        TestListener listener = rig.server.listen();
        TestPair near = rig.client.port().request(listener.address(), DeviceRig.NO_DATA, DeviceRig.PATH);
        byte[] reason = Bytes.array(rig.limits.replyData(), 3);
        ConnectionId request = listener.next();
        rig.server.disown(request);
        request.reject(reason);
        near.events.expect("rejected");
        checkPadded(near.events.data, reason);
    }

    @OnEachDevice
    void closingAnUnansweredRequestRejectsIt(DeviceRig rig) throws IOException {
        TestListener listener = rig.server.listen();
        TestPair near = rig.client.port().request(listener.address(), DeviceRig.NO_DATA, DeviceRig.PATH);
        rig.server.release(listener.next());
        near.events.expect("rejected");
    }

    @OnEachDevice
    void aRequestCanBeAnsweredLaterAndOutlivesItsListener(DeviceRig rig) throws IOException {
        TestListener listener = rig.server.listen();
        TestPair near = rig.client.port().request(listener.address(), DeviceRig.NO_DATA, DeviceRig.PATH);
        ConnectionId request = listener.next();
        rig.server.release(listener.bound);
        near.events.expectNothing();
        TestPair far = rig.server.port().accept(request, DeviceRig.NO_DATA, DeviceRig.PATH);
        near.events.expect("established");
        exchange(near, far);
    }

    @OnEachDevice
    void acceptingACallerThatGaveUpThrowsOrEnds(DeviceRig rig) throws IOException {
        TestListener listener = rig.server.listen();
        TestPair near = rig.client.port().request(listener.address(), DeviceRig.NO_DATA, DeviceRig.PATH);
        ConnectionId request = listener.next();
        near.close();
        rig.settle();
        TestPair far = rig.server.port();
        try {
            far.accept(request, DeviceRig.NO_DATA, DeviceRig.PATH);
        } catch (DeviceException e) {
            assertThat(e.getMessage()).isNotBlank();
            return;
        }
        String event = far.events.next();
        assertThat(event.equals("established") ? far.events.next() : event).isIn("failed", "rejected", "disconnected");
    }

    @OnEachDevice
    void givingUpAtAnyStageHarmsNoLaterConnection(DeviceRig rig) throws IOException {
        TestListener listener = rig.server.listen();
        InetSocketAddress address = listener.address();
        rig.client.device.resolve(address, new EventRecorder(rig.client)).close();
        rig.client.port().resolve(address).close();
        rig.client.port().request(address, DeviceRig.NO_DATA, DeviceRig.PATH).close();
        rig.settle();
        DeviceRig.Link link = rig.connect();
        exchange(link.near(), link.far());
    }

    @OnEachDevice
    void theAcceptorMayPostAtOnceIntoReceivesPostedBeforeConnecting(DeviceRig rig) throws IOException {
        MemoryRegion target = rig.client.allocate(100);
        TestListener listener = rig.server.listen();
        TestPair near = rig.client.port();
        near.preparation = port -> port.receive(1, target, 0, 100);
        near.request(listener.address(), DeviceRig.NO_DATA, DeviceRig.PATH);
        TestPair far = rig.server.port().accept(listener.next(), DeviceRig.NO_DATA, DeviceRig.PATH);
        far.send(2, rig.server.filled(100), 100);
        near.expectReceived(1, 100);
        far.expectSent(2);
        Bytes.check(target.segment().asSlice(0, 100), 0);
    }

    @OnEachDevice
    void postingBeforeConnectingThrows(DeviceRig rig) throws IOException {
        TestPair byIdentifier = rig.client.port().resolve(rig.server.listen().address());
        if (rig.offers(Feature.EXCHANGED_ADDRESSES)) {
            TestPair byAddress = rig.client.port().create();
            assertThatThrownBy(() -> byAddress.nudge(1, 0)).isInstanceOf(IllegalStateException.class);
        } else {
            assertThatThrownBy(rig.client.port()::create).satisfies(AdapterContract.fault(Fault.UNAVAILABLE));
        }
        assertThatThrownBy(() -> byIdentifier.nudge(1, 0)).isInstanceOf(IllegalStateException.class);
    }

    @OnEachDevice
    void eitherEndsCloseReachesTheOther(DeviceRig rig) throws IOException {
        DeviceRig.Link first = rig.connect();
        DeviceRig.Link second = rig.connect();
        first.near().close();
        first.far().events.expect("disconnected");
        exchange(second.near(), second.far());
        second.far().close();
        second.near().events.expect("disconnected");
    }

    @OnEachDevice
    void whatHadCompletedCanBePolledOnceDisconnected(DeviceRig rig) throws IOException {
        DeviceRig.Link link = rig.connect();
        MemoryRegion source = rig.client.filled(5000);
        MemoryRegion target = rig.server.allocate(8 * 5000);
        for (int i = 0; i < 8; i++) {
            link.far().receive(i, target, i * 5000L, 5000);
            link.near().send(i, source, 5000);
        }
        // The receiver polls only if the sends cannot complete without that.
        rig.run(rig.testbed.moment().toNanos(), () -> link.near().sends.size() == 8, rig.client);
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

    @OnEachDevice(on = EXCHANGED_ADDRESSES)
    void pairsConnectFromAddressesInEitherOrderAndMayPostAtOnce(DeviceRig rig) throws IOException {
        for (Side first : List.of(rig.client, rig.server)) {
            TestPair early = first.port().create();
            TestPair late =
                    (first.equals(rig.client) ? rig.server : rig.client).port().create();
            late.receive(1, late.side.allocate(64), 0, 64);
            early.pair().connect(late.pair().address(), DeviceRig.PATH);
            early.send(2, first.filled(64), 64);
            rig.settle();
            late.pair().connect(early.pair().address(), DeviceRig.PATH);
            late.expectReceived(1, 64);
            early.expectSent(2);
            exchange(late, early);
        }
    }

    @OnEachDevice
    void manyRequestsAtOnceAreKeptApart(DeviceRig rig) throws IOException {
        TestListener listener = rig.server.listen();
        List<TestPair> callers = new ArrayList<>();
        for (int i = 0; i < 16; i++) {
            callers.add(rig.client.port().request(listener.address(), new byte[] {(byte) i}, DeviceRig.PATH));
        }
        for (int i = 0; i < callers.size(); i++) {
            ConnectionId request = listener.next();
            TestPair near = callers.get(request.requestData()[0]);
            TestPair far = rig.server.port().accept(request, DeviceRig.NO_DATA, DeviceRig.PATH);
            near.events.expect("established");
            exchange(near, far);
        }
    }

    static void exchange(TestPair from, TestPair to) throws IOException {
        MemoryRegion target = to.side.allocate(64);
        to.receive(7, target, 0, 64);
        from.send(8, from.side.filled(64), 64);
        to.expectReceived(7, 64);
        from.expectSent(8);
        Bytes.check(target.segment().asSlice(0, 64), 0);
    }
}
