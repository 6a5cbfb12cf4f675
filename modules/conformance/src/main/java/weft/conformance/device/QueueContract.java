package weft.conformance.device;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static weft.conformance.internal.DeviceTrait.EXCHANGED_ADDRESSES;
import static weft.conformance.internal.DeviceTrait.NOT_READY_RETRIES;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import weft.conformance.internal.Bytes;
import weft.conformance.internal.Selection;
import weft.device.DeviceWait;
import weft.device.MemoryRegion;
import weft.device.Post;

/** Depths, signalling, handlers and wake-ups. */
public abstract class QueueContract {
    /** An adapter may round a depth up, but not without bound. */
    private static final int MOST_ENTRIES = 16 * DeviceRig.DEPTH;

    @OnEachDevice
    void aFullSendQueueRefusesPostsUntilCompletionsArePolled(DeviceRig rig) throws IOException {
        TestPair near = rig.connect().near();
        for (int round = 0; round < 3; round++) {
            int taken = 0;
            while (taken < MOST_ENTRIES && near.nudge(taken, Post.SIGNALLED)) {
                taken++;
            }
            assertThat(taken).isBetween(DeviceRig.DEPTH, MOST_ENTRIES - 1);
            near.pair().flush();
            for (int i = 0; i < taken; i++) {
                near.expectSent(i);
            }
        }
        near.expectNothing();
    }

    @OnEachDevice
    void unsignalledOperationsKeepTheirEntries(DeviceRig rig) throws IOException {
        TestPair near = rig.connect().near();
        int taken = 0;
        while (taken < MOST_ENTRIES && near.nudge(taken, 0)) {
            taken++;
        }
        near.pair().flush();
        near.expectNothing();
        assertThat(near.nudge(taken, Post.SIGNALLED)).isFalse();
    }

    @OnEachDevice
    void aSignalledOperationFreesTheEntriesBeforeIt(DeviceRig rig) throws IOException {
        TestPair near = rig.connect().near();
        for (int i = 1; i <= 20 * DeviceRig.DEPTH; i++) {
            near.flush(near.nudge(i, i % DeviceRig.DEPTH == 0 ? Post.SIGNALLED : 0));
            if (i % DeviceRig.DEPTH == 0) {
                near.expectSent(i);
            }
        }
    }

    @OnEachDevice
    void aFullReceiveQueueRefusesPostsAndEmptyReceivesAreAllOrNothing(DeviceRig rig) throws IOException {
        TestPair port = rig.client.port().resolve(rig.server.listen().address());
        assertThat(port.pair().receiveEmpty(MOST_ENTRIES)).isFalse();
        assertThat(port.pair().receiveEmpty(DeviceRig.DEPTH)).isTrue();
        int more = 0;
        while (more < MOST_ENTRIES && port.pair().receive(1, MemorySegment.NULL, 0, 0, MemoryRegion.NO_KEY)) {
            more++;
        }
        assertThat(more).isLessThan(MOST_ENTRIES);
    }

    @OnEachDevice(on = NOT_READY_RETRIES)
    void aSendWaitsForALateReceive(DeviceRig rig) throws IOException {
        DeviceRig.Link link = rig.connect();
        MemoryRegion target = rig.server.allocate(300);
        MemoryRegion source = rig.client.filled(100);
        for (int i = 0; i < 3; i++) {
            link.near().send(i, source, 100 - i);
        }
        link.far().expectNothing();
        for (int i = 0; i < 3; i++) {
            link.far().receive(i, target, 100L * i, 100);
            link.far().expectReceived(i, 100 - i);
            link.near().expectSent(i);
            Bytes.check(target.segment().asSlice(100L * i, 100 - i), 0);
        }
    }

    @OnEachDevice(on = NOT_READY_RETRIES)
    void aPairThatWaitsForAReceiveHoldsUpNoOther(DeviceRig rig) throws IOException {
        rig.connect().near().send(1, rig.client.filled(1 << 20), 1 << 20);
        DeviceRig.Link other = rig.connect();
        ConnectionContract.exchange(other.near(), other.far());
    }

    @OnEachDevice
    void wakeUpsAloneKeepAConversationOfHandlersGoing(DeviceRig rig) throws IOException {
        int rounds = Selection.scaled(300);
        DeviceRig.Link link = rig.connect();
        AtomicInteger heard = new AtomicInteger();
        for (TestPair port : List.of(link.near(), link.far())) {
            MemoryRegion memory = port.side.allocate(16);
            port.receive(0, memory, 8, 8);
            AtomicBoolean owesAnswer = new AtomicBoolean();
            port.reaction = done -> {
                if (done instanceof Done.Received && heard.incrementAndGet() < rounds) {
                    port.receive(0, memory, 8, 8);
                    owesAnswer.set(true);
                }
                if (owesAnswer.get()
                        && port.pair().send(1, memory.segment(), 0, 8, memory.localKey(), Post.SIGNALLED, 0)) {
                    owesAnswer.set(false);
                    port.pair().flush();
                }
            };
        }
        link.near().send(1, rig.client.allocate(8), 8);
        rig.client.pollWhenWoken();
        rig.server.pollWhenWoken();
        assertThat(rig.run(rig.testbed.patienceNanos(), () -> heard.get() == rounds))
                .as("%s of %d rounds", heard, rounds)
                .isTrue();
    }

    @OnEachDevice(on = EXCHANGED_ADDRESSES)
    void armingCoversAPairAttachedLater(DeviceRig rig) throws IOException {
        rig.server.pollWhenWoken();
        TestPair near = rig.client.port().create();
        TestPair far = rig.server.port().create();
        far.receive(1, rig.server.allocate(8), 0, 8);
        far.pair().connect(near.pair().address(), DeviceRig.PATH);
        near.pair().connect(far.pair().address(), DeviceRig.PATH);
        near.send(2, rig.client.filled(8), 8);
        assertThat(rig.run(rig.testbed.patienceNanos(), () -> !far.receives.isEmpty(), rig.client))
                .isTrue();
        far.expectReceived(1, 8);
    }

    @OnEachDevice
    void anIdleQueueHasNothingToDoAndWakesNobody(DeviceRig rig) throws IOException {
        DeviceRig.Link link = rig.connect();
        ConnectionContract.exchange(link.near(), link.far());
        rig.settle();
        int before = rig.server.wakeUps.get();
        rig.settle();
        assertThat(rig.server.poll()).isZero();
        assertThat(rig.server.wakeUps.get() - before)
                .as("wake-ups, of which a few extra are allowed")
                .isLessThan(5);
    }

    @OnEachDevice
    void aHandlerMayCloseItsOwnPairAndAnother(DeviceRig rig) throws IOException {
        List<DeviceRig.Link> links = List.of(rig.connect(), rig.connect());
        MemoryRegion source = rig.client.filled(8);
        MemoryRegion target = rig.server.allocate(8);
        for (DeviceRig.Link link : links) {
            link.far().reaction =
                    _ -> links.forEach(each -> rig.server.release(each.far().pair()));
            for (int i = 0; i < 4; i++) {
                link.far().receive(i, target, 0, 8);
                link.near().send(i, source, 8);
            }
        }
        rig.run(rig.testbed.moment().toNanos(), () -> false, rig.client);
        rig.await(
                "a receive",
                () -> links.stream().anyMatch(link -> !link.far().receives.isEmpty()));
        rig.settle();
        assertThat(links.stream().mapToInt(link -> link.far().receives.size()).sum())
                .isEqualTo(1);
    }

    @OnEachDevice
    void aDeviceWaitEndsWithWorkOrAWakeUp(DeviceRig rig) throws IOException {
        DeviceRig.Link link = rig.connect();
        rig.client.pollWhenWoken();
        link.far().receive(1, rig.server.allocate(8), 0, 8);
        rig.settle();
        Optional<DeviceWait> wait = prepareWait(rig.server);
        assumeTrue(wait.isPresent(), "the device offers no wait of its own");
        long patience = rig.testbed.patienceNanos();
        long start = rig.server.host.nanoTime();
        rig.server.guarded(DeviceWait.class, wait.get()).wakeUp();
        wait.get().await(patience);

        wait = prepareWait(rig.server);
        link.near().send(2, rig.client.filled(8), 8);
        wait.ifPresent(it -> it.await(patience));
        assertThat(rig.server.host.nanoTime() - start).as("nanoseconds asleep").isLessThan(patience);
        link.far().expectReceived(1, 8);
    }

    private static Optional<DeviceWait> prepareWait(Side side) {
        Optional<DeviceWait> wait = Optional.empty();
        for (int tries = 0; tries < 3 && wait.isEmpty(); tries++) {
            while (side.poll() > 0) {}
            wait = side.locked(() -> Optional.ofNullable(side.queue.prepareWait()));
        }
        return wait;
    }
}
