package weft.conformance.device;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;
import weft.device.ConnectionHandler;
import weft.device.DeviceException;

/** Records a connection identifier's events. */
final class EventRecorder implements ConnectionHandler {
    volatile byte[] data = DeviceRig.NO_DATA;

    private final Side side;
    private final Queue<String> unread = new ConcurrentLinkedQueue<>();
    private volatile @Nullable DeviceException failure;
    private boolean over;

    EventRecorder(Side side) {
        this.side = side;
    }

    String next() {
        side.rig.await("a connection event", () -> !unread.isEmpty());
        return unread.remove();
    }

    void expect(String event) {
        assertThat(next())
                .as("the next connection event (failure: %s)", failure)
                .isEqualTo(event);
    }

    void expectNothing() {
        side.rig.settle();
        assertThat(unread).isEmpty();
    }

    DeviceException failure() {
        return Objects.requireNonNull(failure);
    }

    @Override
    public void onResolved() {
        note("resolved", false);
    }

    @Override
    public void onEstablished(byte[] privateData) {
        data = privateData;
        note("established", false);
    }

    @Override
    public void onRejected(byte[] privateData) {
        data = privateData;
        note("rejected", true);
    }

    @Override
    public void onFailed(DeviceException cause) {
        failure = cause;
        note("failed", true);
    }

    @Override
    public void onDisconnected() {
        note("disconnected", true);
    }

    private void note(String event, boolean last) {
        if (over || side.lock.isHeldByCurrentThread()) {
            side.violations.add("\"" + event + "\" came after the last event, or with the lock held");
        }
        over = last;
        unread.add(event);
        side.wakeTester();
    }
}
