package weft.device.tcp;

import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import weft.device.DeviceException;
import weft.device.QueuePairAddress;

/** An adapter's listener for queue pairs that connect from exchanged addresses. Thread-safe. */
final class Rendezvous {
    /** "WRV1", then the target's number and the caller's whole address. */
    private static final int MAGIC = 0x57525631;

    private static final int INTRODUCTION = 32;

    private final TcpAdapter adapter;
    private final Map<Integer, Meeting> meetings = new ConcurrentHashMap<>();
    private final Acceptor acceptor;

    Rendezvous(TcpAdapter adapter) throws DeviceException {
        this.adapter = adapter;
        acceptor = new Acceptor(adapter.device(), new InetSocketAddress(adapter.address(), 0), this::onRequest);
    }

    /** Gives a pair its address. The number is random, so a stranger would have to guess both pairs' numbers. */
    Meeting enrol(TcpReliablePair pair) {
        while (true) {
            int number = adapter.device().randomPairNumber();
            QueuePairAddress address =
                    Gid.address(adapter.address(), acceptor.address().getPort(), number);
            Meeting meeting = new Meeting(pair, address, closed -> meetings.remove(number, closed));
            if (meetings.putIfAbsent(number, meeting) == null) {
                return meeting;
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

    private void onRequest(Handshake handshake, Greeting request) {
        ByteBuffer data = ByteBuffer.wrap(request.privateData());
        Meeting meeting =
                data.remaining() == INTRODUCTION && data.getInt() == MAGIC ? meetings.get(data.getInt()) : null;
        if (meeting == null) {
            handshake.reject(request, new byte[0]);
            return;
        }
        QueuePairAddress caller = new QueuePairAddress(data.getLong(), data.getLong(), data.getInt(), data.getInt());
        meeting.onCall(new Meeting.Call(handshake, request, caller));
    }

    void close() {
        acceptor.close();
    }
}
