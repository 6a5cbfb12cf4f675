package weft.conformance.fabric;

import static org.assertj.core.api.Assertions.assertThat;
import static weft.fabric.EndpointKind.MESSAGE;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import weft.conformance.internal.Bytes;
import weft.conformance.rig.FabricRig;
import weft.conformance.rig.Node;
import weft.conformance.rig.OnEachFabric;
import weft.conformance.rig.Op;
import weft.fabric.CompletionKind;
import weft.fabric.Endpoint;
import weft.fabric.MessageHandler;
import weft.fabric.Reason;

/** A queue that is polled only when it says so, as by a foreign event loop. */
public abstract class EventLoopContract {
    /** A loop over a queue that the rig does not poll, so that a lost wake-up shows as a time-out. */
    private static final class Loop implements Runnable {
        final Node node;
        final AtomicInteger wakeUps = new AtomicInteger();

        Loop(Node beside) throws IOException {
            node = new Node(beside.rig, beside.fabric, beside.place, Node.CAPACITY);
        }

        @Override
        public void run() {
            wakeUps.incrementAndGet();
        }

        /** Repeats a turn of the loop until that returns true. */
        void turnUntil(FabricRig.Condition turn) throws IOException {
            while (!turn.holds()) {
                int before = wakeUps.get();
                if (node.queue.notifyWhenReady(this)) {
                    awaitWakeUp(before + 1);
                }
            }
        }

        void complete(Op op) throws IOException {
            turnUntil(() -> node.poll() >= 0 && op.done());
        }

        /** Registers, once the queue has nothing to do. */
        void fallAsleep() throws IOException {
            node.rig.await("an idle queue", () -> node.poll() == 0 && node.queue.notifyWhenReady(this));
        }

        void awaitWakeUp(int count) throws IOException {
            node.rig.await("a wake-up", () -> wakeUps.get() >= count);
        }
    }

    @OnEachFabric
    void everyCompletionWakesTheLoop(FabricRig rig) throws IOException {
        Loop loop = new Loop(rig.server());
        FabricRig.Link link = rig.connect(rig.client(), loop.node, rig.options);
        Random random = new Random(19);
        for (int round = 0; round < 40; round++) {
            MemorySegment target = Bytes.zeros(1);
            Op receive = link.far().receive(target);
            int before = loop.wakeUps.get();
            assertThat(loop.node.queue.notifyWhenReady(loop)).isTrue();
            // The message meets the queue at every stage between busy and parked.
            rig.testbed.sleep(round % 10 == 0 ? 20_000_000 : random.nextInt(200_000));
            link.near().send(1);
            loop.awaitWakeUp(before + 1);
            assertThat(loop.node.queue.notifyWhenReady(loop)).isFalse();
            assertThat(loop.node.poll()).isOne();
            receive.expect(CompletionKind.RECEIVED, 1);
            link.far().check(target);
        }
        assertThat(loop.wakeUps).hasValue(40);

        Op large = link.far().send(1 << 20);
        MemorySegment target = Bytes.zeros(1 << 20);
        link.near().receiveFully(target);
        link.near().check(target);
        loop.complete(large);

        Op last = link.far().receive();
        loop.fallAsleep();
        link.near().endpoint.abort();
        loop.complete(last);
        last.expect(CompletionKind.FAILED);
    }

    @OnEachFabric(MESSAGE)
    void aMessageInPlaceAndItsEndWakeTheLoop(FabricRig rig) throws IOException {
        Loop loop = new Loop(rig.server());
        FabricRig.Link link = rig.connect(rig.client(), loop.node, rig.options.withInPlaceReceives(100));
        int[] ends = {0};
        MessageHandler handler = new MessageHandler() {
            @Override
            public void onMessage(Endpoint source, MemorySegment segment, long offset, int length) {
                link.far().check(segment.asSlice(offset, length));
            }

            @Override
            public void onEnd(Endpoint source) {
                ends[0]++;
            }
        };
        for (int round = 0; round < 5; round++) {
            loop.fallAsleep();
            int before = loop.wakeUps.get();
            rig.testbed.sleep(round * 5_000_000L);
            MemorySegment message = link.near().next(100);
            rig.await("room", () -> link.near().endpoint.trySend(message, 0, 100));
            loop.awaitWakeUp(before + 1);
            assertThat(loop.node.queue.notifyWhenReady(loop)).isFalse();
            assertThat(loop.node.queue.poll(handler, 2)).isOne();
        }
        link.near().endpoint.close();
        loop.turnUntil(() -> loop.node.queue.poll(handler, 2) >= 0 && ends[0] == 1);
        link.far().endpoint.close();
    }

    @OnEachFabric(MESSAGE)
    void roomAfterARefusedSendWakesTheLoop(FabricRig rig) throws IOException {
        Loop loop = new Loop(rig.client());
        FabricRig.Link link = rig.connect(loop.node, rig.server(), rig.options);
        Endpoint sender = link.near().endpoint;
        int length = Endpoint.LONGEST_COPIED;
        MemorySegment message = Bytes.zeros(length);
        int sent = 0;
        int before;
        do {
            for (; sender.trySend(message, 0, length); sent++) {
                assertThat(sent).as("messages for a peer that receives nothing").isLessThan(10_000);
            }
            before = loop.wakeUps.get();
        } while (!loop.node.queue.notifyWhenReady(loop) || wakesSoon(loop, before));

        for (int i = 0; i < sent; i++) {
            link.far().receive(message).expect(CompletionKind.RECEIVED, length);
        }
        loop.awaitWakeUp(before + 1);
        assertThat(sender.trySend(message, 0, length)).isTrue();
        loop.fallAsleep();
        sender.abort();
    }

    @OnEachFabric(MESSAGE)
    void anIdleLoopSleepsUntilItIsWokenOrClosed(FabricRig rig) throws IOException {
        Loop loop = new Loop(rig.client());
        loop.fallAsleep();
        assertThat(loop.node.queue.notifyWhenReady(loop)).isTrue();
        assertThat(wakesSoon(loop, 0)).isFalse();
        loop.node.queue.wakeUp();
        loop.node.queue.wakeUp();
        assertThat(loop.wakeUps).hasValue(1);

        loop.fallAsleep();
        loop.node.queue.close();
        loop.awaitWakeUp(2);
        FabricRig.expectFailure(() -> loop.node.queue.notifyWhenReady(loop), Reason.CLOSED);
    }

    private static boolean wakesSoon(Loop loop, int before) throws IOException {
        return loop.node.rig.run(loop.node.rig.testbed.moment().toNanos(), () -> loop.wakeUps.get() > before);
    }
}
