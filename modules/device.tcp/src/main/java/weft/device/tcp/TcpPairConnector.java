package weft.device.tcp;

import java.io.IOException;
import java.net.InetAddress;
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
import weft.device.tcp.socket.MpaHandshake;
import weft.device.tcp.socket.TcpFailures;
import weft.device.tcp.socket.TcpSockets;
import weft.device.tcp.wire.MpaFrame;
import weft.device.tcp.wire.TcpPairError;

/**
 * Connects one queue pair from an exchanged address. The side that connects first calls the other, which holds the call
 * until it connects too. If both call at once, the call from the lower address wins. Guarded by the lock of the pair's
 * work queue.
 */
final class TcpPairConnector {
    private static final int MAX_WAITING = 4;
    private static final Comparator<QueuePairAddress> ORDER = Comparator.comparingLong(QueuePairAddress::gidHigh)
            .thenComparingLong(QueuePairAddress::gidLow)
            .thenComparingInt(QueuePairAddress::lid)
            .thenComparingInt(QueuePairAddress::number);

    private final TcpSockets sockets;
    private final InetAddress ip;
    private final TcpReliablePair pair;
    private final QueuePairAddress address;
    private final Consumer<TcpPairConnector> onClosed;
    private final List<Call> waiting = new ArrayList<>(0);
    private @Nullable QueuePairAddress peer;
    private @Nullable MpaHandshake current;
    private Timers.@Nullable Entry deadline;
    private boolean answered;
    private boolean over;

    record Call(MpaHandshake handshake, MpaFrame request, QueuePairAddress caller) {
        void reject() {
            handshake.reject(request, new byte[0]);
        }
    }

    TcpPairConnector(
            TcpSockets sockets,
            InetAddress ip,
            TcpReliablePair pair,
            QueuePairAddress address,
            Consumer<TcpPairConnector> onClosed) {
        this.sockets = sockets;
        this.ip = ip;
        this.pair = pair;
        this.address = address;
        this.onClosed = onClosed;
    }

    QueuePairAddress address() {
        return address;
    }

    void connect(QueuePairAddress target, PathOptions options) throws DeviceException {
        peer = target;
        sockets.checkOpen();
        long nanos = sockets.timeout.toNanos() * (Math.clamp(options.retries(), 0, 7) + 1) / 8;
        deadline = sockets.loop.schedule(
                nanos, () -> pair.locked(() -> fail("the peer's queue pair did not connect in time")));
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
        MpaHandshake handshake = MpaHandshake.to(sockets, TcpGid.socket(target, ip));
        current = handshake;
        Consumer<IOException> onFailed = cause -> onFailed(handshake, cause);
        handshake.dial(
                () -> handshake.request(
                        TcpPairListener.introduction(address, target),
                        _ -> onFailed.accept(new SocketException("the peer's queue pair is gone or taken")),
                        (result, _) -> onConnected(handshake, result),
                        onFailed),
                onFailed);
    }

    /** Takes an incoming call. The event loop calls this without the lock. */
    void onCall(Call call) {
        pair.locked(() -> {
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
        MpaHandshake handshake = call.handshake();
        current = handshake;
        answered = true;
        handshake.accept(
                call.request(),
                call.request().acceptance(sockets.wantsCrc, new byte[0]),
                result -> onConnected(handshake, result),
                cause -> onFailed(handshake, cause));
    }

    private void onConnected(MpaHandshake handshake, MpaHandshake.Result result) {
        pair.locked(() -> {
            if (handshake.equals(current)) {
                close();
                pair.attach(result, () -> {});
            } else {
                sockets.loop.release(result.channel());
            }
        });
    }

    private void onFailed(MpaHandshake handshake, IOException cause) {
        pair.locked(() -> {
            if (handshake.equals(current)) {
                fail(String.valueOf(
                        TcpFailures.ofConnect(handshake.remote(), cause).getMessage()));
            }
        });
    }

    private void fail(String detail) {
        if (!over) {
            pair.enterError(new TcpPairError(Status.PEER_GONE, detail));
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
