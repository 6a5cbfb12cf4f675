package weft.conformance.device;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import weft.device.Feature;
import weft.device.QueuePairAddress;
import weft.device.Status;
import weft.device.WorkHandler;

/** Records a queue pair's completions. */
class WorkRecorder implements WorkHandler {
    final Side side;
    final Queue<Done> sends = new ConcurrentLinkedQueue<>();
    final Queue<Done> receives = new ConcurrentLinkedQueue<>();
    volatile @Nullable Status broken;

    /** Runs inside the handler, after each completion. */
    volatile Consumer<Done> reaction = _ -> {};

    WorkRecorder(Side side) {
        this.side = side;
    }

    Done nextSend() {
        side.rig.await("a completion of the send queue", () -> !sends.isEmpty());
        return sends.remove();
    }

    Done nextReceive() {
        side.rig.await("a completion of the receive queue", () -> !receives.isEmpty());
        return receives.remove();
    }

    void expectSent(long id) {
        assertThat(nextSend()).isEqualTo(new Done.Sent(id));
    }

    void expectReceived(long id, int length) {
        assertThat(nextReceive()).isEqualTo(new Done.Received(id, length));
    }

    /** Expects a failed send, with this cause in its completion or in {@link #onBroken}. Unacknowledged, it may only end the connection. */
    void expectSendFailure(long id, Status cause) {
        Done done = nextSend();
        if (done.equals(new Done.Failed(id, cause))) {
            return;
        }
        if (cause != Status.FLUSHED && !side.rig.offers(Feature.ACKNOWLEDGED_SENDS)) {
            assertThat(done).isIn(new Done.Sent(id), new Done.Failed(id, Status.FLUSHED));
            side.rig.await("the end of the connection", () -> broken != null);
            assertThat(broken).isEqualTo(Status.PEER_GONE);
        } else if (done.equals(new Done.Failed(id, Status.FLUSHED)) && cause != Status.FLUSHED) {
            side.rig.await("the cause of a flush", () -> broken != null);
            assertThat(broken).isEqualTo(cause);
        } else {
            assertThat(done).isEqualTo(new Done.Failed(id, cause));
        }
    }

    /** Expects the flush of a send behind one that the peer refuses. Unacknowledged, it can complete before the refusal. */
    void expectSendBehindFailure(long id) {
        Done done = nextSend();
        if (side.rig.offers(Feature.ACKNOWLEDGED_SENDS) || !done.equals(new Done.Sent(id))) {
            assertThat(done).isEqualTo(new Done.Failed(id, Status.FLUSHED));
        }
    }

    void expectNothing() {
        side.rig.settle();
        assertThat(sends).isEmpty();
        assertThat(receives).isEmpty();
    }

    @Override
    public void onSent(long id) {
        note(sends, new Done.Sent(id));
    }

    @Override
    public void onSendFailed(long id, Status status) {
        note(sends, new Done.Failed(id, status));
    }

    @Override
    public void onReceived(long id, int length) {
        note(receives, new Done.Received(id, length));
    }

    @Override
    public void onImmediate(long id, int length, int immediate, boolean written) {
        note(receives, new Done.Immediate(id, length, immediate, written));
    }

    @Override
    public void onDatagram(long id, int length, long gidHigh, long gidLow, int lid, int number) {
        note(receives, new Done.Datagram(id, length, new QueuePairAddress(gidHigh, gidLow, lid, number)));
    }

    @Override
    public void onReceiveFailed(long id, Status status) {
        note(receives, new Done.Failed(id, status));
    }

    @Override
    public void onBroken(Status status, String detail) {
        side.checkInsidePoll();
        if (broken != null) {
            side.violations.add("onBroken was called twice");
        }
        broken = status;
        side.wakeTester();
    }

    private void note(Queue<Done> queue, Done done) {
        side.checkInsidePoll();
        if (broken != null && !(done instanceof Done.Failed)) {
            side.violations.add(done + " came after onBroken");
        }
        queue.add(done);
        reaction.accept(done);
        side.wakeTester();
    }
}
