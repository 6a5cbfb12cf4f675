package weft.device.tcp;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import weft.device.DeviceException;
import weft.device.Host;
import weft.device.QueuePairAddress;
import weft.device.internal.Addresses;
import weft.device.tcp.socket.MpaHandshake;
import weft.device.tcp.socket.TcpAcceptor;
import weft.device.tcp.socket.TcpSockets;
import weft.device.tcp.wire.MpaFrame;

/** An adapter's listener for queue pairs that connect from exchanged addresses. Thread-safe. */
final class TcpPairListener {
    /** "WRV1", then the target's number and the caller's whole address. */
    private static final int MAGIC = 0x57525631;

    private static final int INTRODUCTION = 32;

    private final Host host;
    private final TcpSockets sockets;
    private final InetAddress ip;
    private final Map<Integer, TcpPairConnector> connectors = new ConcurrentHashMap<>();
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
    TcpPairConnector enrol(TcpReliablePair pair) throws DeviceException {
        while (true) {
            int number = TcpGid.randomPairNumber(host);
            QueuePairAddress address = Addresses.ofPair(ip, port(), number);
            TcpPairConnector connector =
                    new TcpPairConnector(sockets, ip, pair, address, closed -> connectors.remove(number, closed));
            if (connectors.putIfAbsent(number, connector) == null) {
                return connector;
            }
        }
    }

    static byte[] introduction(QueuePairAddress caller, QueuePairAddress target) {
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
        TcpPairConnector connector =
                data.remaining() == INTRODUCTION && data.getInt() == MAGIC ? connectors.get(data.getInt()) : null;
        if (connector == null) {
            handshake.reject(request, new byte[0]);
            return;
        }
        QueuePairAddress caller = new QueuePairAddress(data.getLong(), data.getLong(), data.getInt(), data.getInt());
        connector.onCall(new TcpPairConnector.Call(handshake, request, caller));
    }

    synchronized void close() {
        if (acceptor != null) {
            acceptor.close();
        }
    }
}
