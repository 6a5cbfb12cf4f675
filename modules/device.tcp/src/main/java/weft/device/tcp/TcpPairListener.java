package weft.device.tcp;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import weft.base.concurrent.Timers;
import weft.device.DeviceException;
import weft.device.Host;
import weft.device.PathOptions;
import weft.device.QueuePairAddress;
import weft.device.Status;
import weft.device.internal.Addresses;
import weft.device.tcp.socket.MpaHandshake;
import weft.device.tcp.socket.TcpAcceptor;
import weft.device.tcp.socket.TcpFailures;
import weft.device.tcp.socket.TcpSockets;
import weft.device.tcp.wire.MpaFrame;
import weft.device.tcp.wire.TcpPairError;

/** An adapter's listener for queue pairs that connect from exchanged addresses. Thread-safe. */
final class TcpPairListener {
    /** "WRV1", then the target's number and the caller's whole address. */
    private static final int MAGIC = 0x57525631;

    private static final int INTRODUCTION = 32;

    private final Host host;
    private final TcpSockets sockets;
    private final InetAddress ip;
    private final Map<Integer, Connector> connectors = new ConcurrentHashMap<>();
    private @Nullable TcpAcceptor acceptor;

    TcpPairListener(Host host, TcpSockets sockets, InetAddress ip) {
        this.host = host;
        this.sockets = sockets;
        this.ip = ip;
    }

    /** Listens from the first use until the device is closed. */
    private synchronized int port() throws DeviceException {
        if (acceptor == null) {
            acceptor = new TcpAcceptor(sockets, new InetSocketAddress(ip, 0), this::onRequest);
        }
        return acceptor.address().getPort();
    }

    /** Gives a pair its address. The number is random, so a stranger would have to guess both pairs' numbers. */
    Connector enrol(TcpReliablePair pair) throws DeviceException {
        while (true) {
            int number = TcpGid.randomPairNumber(host);
            QueuePairAddress address = Addresses.ofPair(ip, port(), number);
            Connector connector = new Connector(pair, address);
            if (connectors.putIfAbsent(number, connector) == null) {
                return connector;
            }
        }
    }

    private static byte[] introduction(QueuePairAddress caller, QueuePairAddress target) {
        return ByteBuffer.allocate(INTRODUCTION)
                .putInt(MAGIC)
                .putInt(target.number())
                .putLong(caller.gidHigh())
                .putLong(caller.gidLow())
                .putInt(caller.lid())
                .putInt(caller.number())
                .array();
    }

    private void onRequest(MpaHandshake handshake, MpaFrame request) {
        ByteBuffer data = ByteBuffer.wrap(request.privateData());
        Connector connector =
                data.remaining() == INTRODUCTION && data.getInt() == MAGIC ? connectors.get(data.getInt()) : null;
        if (connector == null) {
            handshake.reject(request, new byte[0]);
            return;
        }
        QueuePairAddress caller = new QueuePairAddress(data.getLong(), data.getLong(), data.getInt(), data.getInt());
        connector.onCall(new Connector.Call(handshake, request, caller));
    }

    synchronized void close() {
        if (acceptor != null) {
            acceptor.close();
        }
    }

    /**
     * Connects one queue pair from an exchanged address. The side that connects first calls the other, which holds the call
     * until it connects too. If both call at once, the call from the lower address wins. Guarded by the lock of the pair's
     * work queue.
     */
    final class Connector {
        private static final int MAX_WAITING = 4;
        private static final Comparator<QueuePairAddress> ORDER = Comparator.comparingLong(QueuePairAddress::gidHigh)
                .thenComparingLong(QueuePairAddress::gidLow)
                .thenComparingInt(QueuePairAddress::lid)
                .thenComparingInt(QueuePairAddress::number);

        private final TcpReliablePair pair;
        private final QueuePairAddress address;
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

        Connector(TcpReliablePair pair, QueuePairAddress address) {
            this.pair = pair;
            this.address = address;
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
                            introduction(address, target),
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
            connectors.remove(address.number(), this);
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
}
