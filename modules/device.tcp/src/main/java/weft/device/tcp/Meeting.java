package weft.device.tcp;

import java.io.IOException;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import weft.base.concurrent.Timers;
import weft.device.DeviceException;
import weft.device.PathOptions;
import weft.device.QueuePairAddress;
import weft.device.Status;

/**
 * Connects one queue pair from an exchanged address. Whoever is first to connect calls the other, where the call waits.
 * If both call at once, the call from the lower address wins. Guarded by the lock of the pair's work queue.
 */
final class Meeting {
    private static final int MAX_WAITING = 4;
    private static final Comparator<QueuePairAddress> ORDER = Comparator.comparingLong(QueuePairAddress::gidHigh)
            .thenComparingLong(QueuePairAddress::gidLow)
            .thenComparingInt(QueuePairAddress::lid)
            .thenComparingInt(QueuePairAddress::number);

    private final TcpReliablePair pair;
    private final QueuePairAddress address;
    private final Consumer<Meeting> onClosed;
    private final List<Call> waiting = new ArrayList<>(0);
    private @Nullable QueuePairAddress peer;
    private @Nullable Handshake current;
    private Timers.@Nullable Entry deadline;
    private boolean answered;
    private boolean over;

    record Call(Handshake handshake, Greeting request, QueuePairAddress caller) {
        void reject() {
            handshake.reject(request, new byte[0]);
        }
    }

    Meeting(TcpReliablePair pair, QueuePairAddress address, Consumer<Meeting> onClosed) {
        this.pair = pair;
        this.address = address;
        this.onClosed = onClosed;
    }

    QueuePairAddress address() {
        return address;
    }

    void connect(QueuePairAddress target, PathOptions options) throws DeviceException {
        peer = target;
        long nanos = pair.device.timeout().toNanos() * (Math.clamp(options.retries(), 0, 7) + 1) / 8;
        deadline = pair.device
                .loop()
                .schedule(nanos, () -> pair.queue.locked(() -> fail("the peer's queue pair did not connect in time")));
        for (Call call : waiting) {
            if (!answered && call.caller().equals(target)) {
                answer(call);
            } else {
                call.reject();
            }
        }
        waiting.clear();
        if (!answered) {
            call(target);
        }
    }

    private void call(QueuePairAddress target) throws DeviceException {
        Handshake handshake = Handshake.to(
                pair.device, Gid.socket(target, pair.domain.adapter().address()));
        current = handshake;
        Consumer<IOException> onFailed = cause -> onFailed(handshake, cause);
        handshake.dial(
                () -> handshake.request(
                        Rendezvous.introduction(address, target),
                        _ -> onFailed.accept(new SocketException("the peer's queue pair is gone or taken")),
                        (result, _) -> onConnected(handshake, result),
                        onFailed),
                onFailed);
    }

    /** Called by the event loop, without the lock. */
    void onCall(Call call) {
        pair.queue.locked(() -> {
            if (over || answered || (peer != null && !peer.equals(call.caller()))) {
                call.reject();
            } else if (peer != null && ORDER.compare(peer, address) < 0) {
                answer(call);
            } else {
                if (waiting.size() == MAX_WAITING) {
                    waiting.removeFirst().reject();
                }
                waiting.add(call);
            }
        });
    }

    private void answer(Call call) {
        if (current != null) {
            current.close();
        }
        Handshake handshake = call.handshake();
        current = handshake;
        answered = true;
        handshake.accept(
                call.request(),
                call.request().acceptance(pair.device.wantsCrc(), new byte[0]),
                result -> onConnected(handshake, result),
                cause -> onFailed(handshake, cause));
    }

    private void onConnected(Handshake handshake, Handshake.Result result) {
        pair.queue.locked(() -> {
            if (handshake.equals(current)) {
                close();
                pair.attach(result, () -> {});
            } else {
                result.loop().release(result.channel());
            }
        });
    }

    private void onFailed(Handshake handshake, IOException cause) {
        pair.queue.locked(() -> {
            if (handshake.equals(current)) {
                fail(String.valueOf(
                        Failures.ofConnect(handshake.remote(), cause).getMessage()));
            }
        });
    }

    private void fail(String detail) {
        if (!over) {
            pair.breakDown(new Breakage(Status.PEER_GONE, detail));
        }
    }

    void close() {
        over = true;
        onClosed.accept(this);
        waiting.forEach(Call::reject);
        waiting.clear();
        if (current != null) {
            current.close();
            current = null;
        }
        if (deadline != null) {
            deadline.cancel();
        }
    }
}
