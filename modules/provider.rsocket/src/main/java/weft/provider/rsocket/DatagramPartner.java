package weft.provider.rsocket;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;
import weft.device.DeviceException;
import weft.device.Host;
import weft.provider.support.datagram.DatagramPeer;

/** One peer of a datagram socket. Datagrams go to it over UDP until its card has told where its queue pair is. */
final class DatagramPartner extends DatagramPeer {
    private static final long FIRST_RETRY_NANOS = 20_000_000;
    private static final long SLOWEST_RETRY_NANOS = 1_000_000_000;
    // A stock socket has no card, so asking must end.
    private static final int MOST_ASKS_BESIDE_DATA = 8;

    final InetSocketAddress remote;
    MemorySegment header = MemorySegment.NULL;

    private final RsocketDatagrams socket;
    private Host.@Nullable Timer retry;
    private int number = -1;
    private int asksLeft = MOST_ASKS_BESIDE_DATA;
    private boolean heard;

    DatagramPartner(RsocketDatagrams socket, InetSocketAddress remote, boolean asked) {
        super(socket, remote, asked);
        this.socket = socket;
        this.remote = remote;
    }

    void register() {
        ByteBuffer address = DatagramHeaders.mapped(remote.getAddress());
        recognise(address.getLong(0), address.getLong(8), remote.getPort());
    }

    /** Asks for the peer's card until anything comes from it. */
    void seek(Host host) throws IOException {
        ask(host, FIRST_RETRY_NANOS);
    }

    private void ask(Host host, long retryNanos) throws IOException {
        if (!heard) {
            socket.sendCard(remote, true);
            retry = host.schedule(
                    retryNanos, () -> locked(() -> ask(host, Math.min(retryNanos * 2, SLOWEST_RETRY_NANOS))));
        }
    }

    /** A datagram is about to go over UDP, so the cards may have been lost. */
    void beforeDetour() throws IOException {
        if (heard && asksLeft > 0) {
            asksLeft--;
            socket.sendCard(remote, true);
        }
    }

    void onHeard(int pairNumber, DatagramHeaders.@Nullable Card card) throws DeviceException {
        if (pairNumber != number) { // New, or started again.
            number = pairNumber;
            asksLeft = MOST_ASKS_BESIDE_DATA;
            useUdp();
        }
        if (card != null) {
            asksLeft = 0;
            use(card);
        }
        if (!heard) {
            heard = true;
            release();
            onResolved();
        }
    }

    private void use(DatagramHeaders.Card card) throws DeviceException {
        if (socket.canRouteTo(remote, card)) {
            routeTo(card.pair(), socket.maxSize());
            header = DatagramHeaders.forPair(card.seen(), socket.localAddress().port());
        } else {
            useUdp();
        }
    }

    private void useUdp() throws DeviceException {
        routeTo(null, socket.maxSize());
        header = MemorySegment.NULL;
    }

    @Override
    protected String state() {
        return !heard ? "RESOLVING" : header.byteSize() == 0 ? "OVER_UDP" : "RESOLVED";
    }

    @Override
    protected void release() {
        if (retry != null) {
            retry.cancel();
            retry = null;
        }
    }
}
